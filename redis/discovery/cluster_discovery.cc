#include "redis/discovery/cluster_discovery.h"

#include <algorithm>

#include "redis/discovery/replies.h"

namespace cistern::redis {
namespace {

// However large the cluster, the seeds get their turn soon.
constexpr std::size_t kMaxKnownNodesAsked = 6;

std::size_t ServedSlotCount(const Layout& layout) {
  std::size_t count = 0;
  for (const Layout::Shard& shard : layout.shards) {
    for (const auto& [first, last] : shard.slots) count += last - first + 1;
  }
  return count;
}

}  // namespace

std::vector<Address> ClusterDiscovery::Candidates() {
  std::vector<Address> nodes;
  if (adopted()) {
    for (const Layout::Shard& shard : adopted()->layout.shards) {
      nodes.push_back(shard.primary);
      nodes.insert(nodes.end(), shard.replicas.begin(), shard.replicas.end());
    }
    std::shuffle(nodes.begin(), nodes.end(), random_);
    // One node's view only moves forward, while two may differ for a moment.
    const auto last_source = std::ranges::find(nodes, adopted()->source);
    if (last_source != nodes.end()) std::iter_swap(nodes.begin(), last_source);
    nodes.resize(std::min(nodes.size(), kMaxKnownNodesAsked));
  }
  const std::vector<Address>& seeds = profile()->deployment.cluster->seeds;
  nodes.insert(nodes.end(), seeds.begin(), seeds.end());
  return nodes;
}

void ClusterDiscovery::Ask(const Address& server, ViewCallback done) {
  Query(*profile()->connector, server, {{"CLUSTER", "INFO"}, {"CLUSTER", "SLOTS"}},
        [this, host = server.host,
         done = std::move(done)](absl::StatusOr<std::vector<Reply>> replies) mutable {
          if (!replies.ok()) return done(replies.status());
          auto layout = ParseClusterSlots((*replies)[1], host);
          if (!layout.ok()) return done(layout.status());
          // A node that is cut off reports the cluster down; one that is joining knows few slots.
          const ClusterHealth health = ParseClusterInfo((*replies)[0]);
          const bool partial = ServedSlotCount(*layout) <
                               (adopted() ? ServedSlotCount(adopted()->layout) : kSlotCount);
          done(View{*std::move(layout), health.epoch, health.down || partial});
        });
}

}  // namespace cistern::redis
