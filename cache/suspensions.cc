#include "cache/suspensions.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <utility>
#include <vector>

namespace cistern::cache {
namespace {

std::vector<redis::ConnectionPool::KeyInfo> PoolsOf(const redis::ConnectionPool& pool,
                                                    const redis::Profile& cache) {
  auto keys = pool.Stats();
  std::erase_if(keys, [&](const auto& info) { return info.key.endpoint->profile.get() != &cache; });
  return keys;
}

}  // namespace

void Suspensions::Set(const redis::Profile& cache, std::string_view node, redis::Lane lane,
                      bool suspended) {
  const auto selects = [&](const auto& info) {
    return info.key.lane == lane && (node.empty() || info.key.endpoint->node == node);
  };
  if (!node.empty() && std::ranges::none_of(PoolsOf(pool_, cache), selects)) return;

  std::set<redis::Lane>& lanes = whole_lanes_[cache.pool_group];
  if (!suspended) lanes.erase(lane);
  if (suspended && node.empty()) lanes.insert(lane);
  // First, so that a node that joins meanwhile is not missed.
  pool_.SuspendNewKeys(cache.pool_group,
                       [lanes](const redis::PoolKey& key) { return lanes.contains(key.lane); });
  for (const auto& info : PoolsOf(pool_, cache)) {
    if (!selects(info)) continue;
    suspended ? pool_.Suspend(info.key) : pool_.Resume(info.key);
  }
}

void Suspensions::CarryOver(const redis::Profile& previous, const redis::Profile& next) {
  const std::set<redis::Lane> lanes = whole_lanes_[previous.pool_group];
  std::set<std::pair<std::string, redis::Lane>> singles;
  for (const auto& [key, stats] : PoolsOf(pool_, previous)) {
    if (stats.suspended) singles.emplace(key.endpoint->node, key.lane);
  }
  if (lanes.empty() && singles.empty()) return;

  whole_lanes_[next.pool_group] = lanes;
  const auto suspends = [lanes, singles](const redis::PoolKey& key) {
    return lanes.contains(key.lane) || singles.contains({key.endpoint->node, key.lane});
  };
  pool_.SuspendNewKeys(next.pool_group, suspends);
  for (const auto& [key, stats] : PoolsOf(pool_, next)) {
    if (suspends(key)) pool_.Suspend(key);
  }
  spdlog::warn("cache {}: {} suspended after the reload, until ResumePool", next.cache,
               lanes.empty() ? "the suspended nodes that it keeps stay" : "it stays");
}

void Suspensions::Retire(const redis::Profile& cache) {
  whole_lanes_.erase(cache.pool_group);
  for (const auto& [key, stats] : PoolsOf(pool_, cache)) {
    // No caller waits on a listener, and its node has yet to revoke it.
    if (stats.suspended && key.lane != redis::Lane::kListener) pool_.RemoveKey(key);
  }
}

}  // namespace cistern::cache
