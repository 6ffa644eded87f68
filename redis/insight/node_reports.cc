#include "redis/insight/node_reports.h"

#include <algorithm>
#include <chrono>
#include <set>
#include <string_view>
#include <utility>

namespace cistern::redis {
namespace {

constexpr Duration kBetweenPolls = std::chrono::seconds(10);

bool ShowsServing(const NodeReport* report) {
  return report != nullptr && report->up && !report->cluster_down;
}

}  // namespace

std::vector<std::shared_ptr<Endpoint>> NodeReports::TakeDue(const Topology& topology,
                                                            TimePoint now) {
  const std::vector<std::shared_ptr<Node>> nodes = topology.Nodes();
  std::set<std::string_view> present;
  std::vector<std::shared_ptr<Endpoint>> due;
  const MutexLock lock(mutex_);
  for (const auto& node : nodes) {
    present.insert(node->endpoint().node);
    Watched& watched = watched_[node->endpoint().node];
    if (watched.asking) continue;
    const bool suspect = node->endpoint().suspect.exchange(false);
    if (suspect || !ShowsServing(ReportOf(*node)) || now - watched.asked_at >= kBetweenPolls) {
      watched.asking = true;
      watched.asked_at = now;
      due.push_back(node->key(Lane::kShared).endpoint);
    }
  }
  std::erase_if(watched_, [&](const auto& entry) { return !present.contains(entry.first); });
  return due;
}

void NodeReports::Record(NodeReport report) {
  const MutexLock lock(mutex_);
  Watched& watched = watched_[report.node];
  watched.asking = false;
  watched.report = std::move(report);
}

std::vector<NodeReport> NodeReports::Reports(const Topology& topology) const {
  std::vector<NodeReport> reports;
  const auto add = [&](const NodeReport* report, bool primary) {
    if (report != nullptr) reports.emplace_back(*report).primary = primary;
  };
  const MutexLock lock(mutex_);
  for (const Topology::Shard& shard : topology.shards) {
    add(ReportOf(*shard.primary), true);
    for (const auto& replica : shard.replicas) add(ReportOf(*replica), false);
  }
  return reports;
}

bool NodeReports::Reachable(const Topology& topology) const {
  if (topology.shards.empty() ||
      std::ranges::count(topology.shard_of_slot, Topology::kUnserved) > 0) {
    return false;
  }
  const MutexLock lock(mutex_);
  for (const Topology::Shard& shard : topology.shards) {
    if (!ShowsServing(ReportOf(*shard.primary))) return false;
  }
  return true;
}

std::size_t NodeReports::UnservedSlots(const Topology& topology) const {
  if (topology.shards.empty()) return kSlotCount;
  std::vector<bool> failing;  // By shard. A primary that has yet to be asked is not.
  MutexLock lock(mutex_);
  for (const Topology::Shard& shard : topology.shards) {
    const NodeReport* report = ReportOf(*shard.primary);
    failing.push_back(report != nullptr && !ShowsServing(report));
  }
  lock.Unlock();
  return std::ranges::count_if(topology.shard_of_slot, [&](std::size_t shard) {
    return shard == Topology::kUnserved || failing[shard];
  });
}

const NodeReport* NodeReports::ReportOf(const Node& node) const {
  const auto found = watched_.find(node.endpoint().node);
  return found != watched_.end() && found->second.report ? &*found->second.report : nullptr;
}

}  // namespace cistern::redis
