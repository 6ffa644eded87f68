#include "service/admin/pools.h"

#include <google/protobuf/util/time_util.h>

#include <chrono>
#include <string>
#include <string_view>

#include "pool/stats.h"
#include "redis/call/errors.h"

namespace cistern::service {
namespace {

using google::protobuf::util::TimeUtil;

google::protobuf::Duration ToProto(Duration span) {
  return TimeUtil::NanosecondsToDuration(span.count());
}

google::protobuf::Timestamp ToProto(TimePoint when) {
  const Duration since_epoch = std::chrono::system_clock::now().time_since_epoch() - (Now() - when);
  return TimeUtil::NanosecondsToTimestamp(since_epoch.count());
}

void Fill(const pool::KeyStats& stats, v1::Pool& pool) {
  pool.set_active(stats.active);
  pool.set_idle(stats.idle);
  pool.set_max(stats.max);
  pool.set_waiters(stats.waiters);
  *pool.mutable_oldest_lease_age() = ToProto(stats.oldest_lease_age);
  pool.set_borrowed_count(stats.borrowed_count);
  pool.set_returned_count(stats.returned_count);
  pool.set_created_count(stats.created_count);
  pool.set_destroyed_count(stats.destroyed_count);
  pool.set_destroyed_by_evictor_count(stats.destroyed_by_evictor_count);
  pool.set_destroyed_by_borrow_validation_count(stats.destroyed_by_borrow_validation_count);
  pool.set_abandoned_count(stats.abandoned_count());
  pool.set_timeout_count(stats.timeout_count);
  *pool.mutable_mean_active_time() = ToProto(stats.mean_active_time());
  *pool.mutable_mean_idle_time() = ToProto(stats.mean_idle_time());
  *pool.mutable_mean_borrow_wait() = ToProto(stats.mean_borrow_wait());
  *pool.mutable_max_borrow_wait() = ToProto(stats.max_borrow_wait);
  pool.set_suspended(stats.suspended);
  if (stats.last_error.ok()) return;
  pool.set_last_error(std::string(MessageOf(stats.last_error)));
  *pool.mutable_last_error_time() = ToProto(stats.last_error_time);
}

bool Selects(std::string_view wanted, std::string_view name) {
  return wanted.empty() || wanted == name;
}

}  // namespace

void ListPools(Admin& admin, const v1::ListPoolsRequest& request, v1::ListPoolsResponse& response,
               Done done) {
  pool::KeyStats total;
  for (const auto& [key, stats] : admin.caches.PoolStats()) {
    if (!Selects(request.cache(), key.endpoint->profile->cache) ||
        !Selects(request.node(), key.endpoint->node) || !Selects(request.lane(), Name(key.lane))) {
      continue;
    }
    v1::Pool& pool = *response.add_pools();
    pool.set_cache(key.endpoint->profile->cache);
    pool.set_node(key.endpoint->node);
    pool.set_lane(std::string(Name(key.lane)));
    Fill(stats, pool);
    total += stats;
  }
  Fill(total, *response.mutable_total());
  done(absl::OkStatus());
}

}  // namespace cistern::service
