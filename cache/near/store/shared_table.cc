#include "cache/near/store/shared_table.h"

#include <bit>
#include <span>
#include <utility>

namespace cistern::cache {

SharedTable::SharedTable(const PolicyKind& policy, TableLimits limits) : table_(policy, limits) {
  for (std::size_t slot = 0; slot < logs_.size(); ++slot) {
    logs_[slot].bit = std::uint64_t{1} << slot;
  }
}

SharedTable::Writer::Writer(SharedTable& shared) : shared_(shared) {
  shared.mutex.AssumeHeld();
  for (std::uint64_t used = shared.state_.exchange(kWriting); used != 0; used &= used - 1) {
    Log& log = shared.logs_[std::countr_zero(used)];
    const MutexLock lock(log.mutex);
    shared.table_.Touch(std::span(log.touched).first(std::exchange(log.touched_count, 0)));
    shared.table_.CountLookups(std::exchange(log.hits, 0), std::exchange(log.misses, 0));
  }
}

void SharedTable::Enrol(Log& log) {
  if ((state_.fetch_or(log.bit) & kWriting) == 0) return;
  log.mutex.Unlock();
  const MutexLock no_writer(mutex);
  log.mutex.Lock();
  state_.fetch_or(log.bit);
}

// The policy can take no more hits than one thread makes, and to tell it of a hit writes to an
// entry that other threads are reading. So of N threads, each tells it of every Nth full log, and
// none waits to do so. A thread that reads alone loses nothing.
void SharedTable::OnFull(Log& log) {
  log.touched_count = 0;
  const auto readers = static_cast<unsigned>(std::popcount(state_.load(std::memory_order_relaxed)));
  if (++log.times_full < readers || !mutex.TryLock()) return;
  log.times_full = 0;
  table_.Touch(log.touched);
  mutex.Unlock();
}

}  // namespace cistern::cache
