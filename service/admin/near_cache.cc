#include "service/admin/near_cache.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "base/errors.h"
#include "cache/near/near_cache.h"
#include "service/admin/selection.h"

namespace cistern::service {
namespace {

constexpr int kDefaultHotKeyCount = 10;

using HotKeyList = google::protobuf::RepeatedPtrField<v1::HotKey>;

void AddHotKeys(const std::string& cache, const std::vector<cache::HotKeys::Key>& keys,
                HotKeyList& list) {
  for (const cache::HotKeys::Key& key : keys) {
    v1::HotKey& row = *list.Add();
    row.set_cache(cache);
    row.set_key(key.key);
    row.set_read_count(key.read_count);
    row.set_value_bytes(static_cast<std::int64_t>(key.value_bytes));
  }
}

void KeepGreatest(int count, std::int64_t (v1::HotKey::*field)() const, HotKeyList& list) {
  std::sort(list.pointer_begin(), list.pointer_end(),
            [&](const auto* a, const auto* b) { return (a->*field)() > (b->*field)(); });
  if (list.size() > count) list.DeleteSubrange(count, list.size() - count);
}

std::string_view AdviceOnTracking(const absl::Status& cause) {
  if (RedisWordOf(cause) == "NOPERM") {
    return "Give the Redis user +client|id +client|tracking +subscribe +ping "
           "&__redis__:invalidate, or remove near_cache. Until then reads go to Redis.";
  }
  if (ReasonOf(cause) == Reason::kRedisError) {
    return "The near cache needs CLIENT TRACKING, which Redis has from 6.0 and some proxies and "
           "hosted services refuse. Until then reads go to Redis.";
  }
  return "Reads of this node's keys go to Redis until tracking is back. It is tried every second.";
}

}  // namespace

void GetNearCacheStats(Admin& admin, const v1::GetNearCacheStatsRequest& request,
                       v1::GetNearCacheStatsResponse& response, Done done) {
  const auto caches = SelectCaches(admin.caches, request.cache());
  if (!caches.ok()) return done(caches.status());
  for (const auto& cache : *caches) {
    const auto& near = cache->near();
    if (near == nullptr) continue;
    const cache::StoreStats stats = near->store().Stats();
    v1::NearCacheStats& row = *response.add_caches();
    row.set_cache(cache->name());
    row.set_policy(near->settings().policy);
    row.set_entries(static_cast<std::int64_t>(stats.entries));
    row.set_bytes(static_cast<std::int64_t>(stats.bytes));
    row.set_max_bytes(static_cast<std::int64_t>(near->settings().max_bytes));
    row.set_max_entries(near->settings().max_entries);
    row.set_hit_count(stats.hits);
    row.set_miss_count(stats.misses);
    for (std::size_t i = 0; i < stats.removals.size(); ++i) {
      (*row.mutable_removals())[std::string(cache::kRemovalNames[i])] = stats.removals[i];
    }
    const absl::Status tracking = near->TrackingStatus();
    row.set_tracking(tracking.ok());
    row.set_tracking_error(std::string(MessageOf(tracking)));
  }
  done(absl::OkStatus());
}

void ClearNearCache(Admin& admin, const v1::ClearNearCacheRequest& request,
                    v1::ClearNearCacheResponse& response, Done done) {
  const auto caches = SelectCaches(admin.caches, request.cache());
  if (!caches.ok()) return done(caches.status());
  std::size_t removed = 0;
  for (const auto& cache : *caches) {
    if (cache->near() != nullptr) removed += cache->near()->store().Clear(cache::Removal::kCleared);
  }
  response.set_removed_count(static_cast<std::int64_t>(removed));
  done(absl::OkStatus());
}

void ListHotKeys(Admin& admin, const v1::ListHotKeysRequest& request,
                 v1::ListHotKeysResponse& response, Done done) {
  if (request.count() < 0) {
    return done(MakeError(Reason::kInvalidRequest, "count must not be negative"));
  }
  const auto caches = SelectCaches(admin.caches, request.cache());
  if (!caches.ok()) return done(caches.status());
  const int count = request.count() == 0 ? kDefaultHotKeyCount : request.count();
  for (const auto& cache : *caches) {
    cache::HotKeys& keys = cache->hot_keys();
    AddHotKeys(cache->name(), keys.MostRead(count, Now()), *response.mutable_most_read());
    AddHotKeys(cache->name(), keys.Largest(count, Now()), *response.mutable_largest());
  }
  KeepGreatest(count, &v1::HotKey::read_count, *response.mutable_most_read());
  KeepGreatest(count, &v1::HotKey::value_bytes, *response.mutable_largest());
  done(absl::OkStatus());
}

void AddTrackingSteps(const cache::Cache& cache, std::string_view node,
                      v1::DiagnoseResponse& response) {
  if (cache.near() == nullptr) return;
  for (const auto& [primary, status] : cache.near()->TrackingStates()) {
    if (!node.empty() && node != primary) continue;
    v1::DiagnosisStep& step = *response.add_steps();
    step.set_cache(cache.name());
    step.set_node(primary);
    step.set_name("tracking");
    step.set_ok(status.ok());
    step.set_detail(status.ok()
                        ? "the near cache is receiving invalidations"
                        : "the near cache is not in use: " + std::string(MessageOf(status)));
    if (!status.ok()) step.set_advice(std::string(AdviceOnTracking(status)));
  }
}

}  // namespace cistern::service
