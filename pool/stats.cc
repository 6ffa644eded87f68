#include "pool/stats.h"

#include <algorithm>
#include <chrono>
#include <functional>

#include "pool/options.h"

namespace cistern::pool {
namespace {

Duration Mean(double seconds, uint64_t count) {
  if (count == 0) return Duration::zero();
  return std::chrono::round<Duration>(
      std::chrono::duration<double>(seconds / static_cast<double>(count)));
}

}  // namespace

KeyStats& KeyStats::operator+=(const KeyStats& other) {
  for (const auto count :
       {&KeyStats::active, &KeyStats::idle, &KeyStats::making, &KeyStats::waiters,
        &KeyStats::borrowed_count, &KeyStats::returned_count, &KeyStats::created_count,
        &KeyStats::destroyed_count, &KeyStats::destroyed_by_evictor_count,
        &KeyStats::destroyed_by_borrow_validation_count, &KeyStats::timeout_count,
        &KeyStats::factory_failures}) {
    this->*count += other.*count;
  }
  const auto add_each = [](auto& to, const auto& from) {
    std::ranges::transform(to, from, to.begin(), std::plus());
  };
  add_each(destroyed_by_reason, other.destroyed_by_reason);
  add_each(failures_by_reason, other.failures_by_reason);
  max = max < 0 || other.max < 0 ? kNoLimit : max + other.max;
  oldest_lease_age = std::max(oldest_lease_age, other.oldest_lease_age);
  max_borrow_wait = std::max(max_borrow_wait, other.max_borrow_wait);
  suspended = suspended || other.suspended;
  idle_seconds += other.idle_seconds;
  borrow_wait_seconds += other.borrow_wait_seconds;
  lease_seconds += other.lease_seconds;
  connect_seconds += other.connect_seconds;
  if (!other.last_error.ok() && (last_error.ok() || other.last_error_time > last_error_time)) {
    last_error = other.last_error;
    last_error_time = other.last_error_time;
  }
  return *this;
}

Duration KeyStats::mean_active_time() const { return Mean(lease_seconds.sum, lease_seconds.count); }

Duration KeyStats::mean_idle_time() const { return Mean(idle_seconds, borrow_wait_seconds.count); }

Duration KeyStats::mean_borrow_wait() const {
  return Mean(borrow_wait_seconds.sum, borrow_wait_seconds.count);
}

}  // namespace cistern::pool
