#include "redis/discovery/cluster_discovery.h"

#include <algorithm>

#include "redis/discovery/replies.h"
#include "redis/io/coroutines.h"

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

Async<absl::StatusOr<ServerView>> AskClusterNode(Loop& loop, std::shared_ptr<const Profile> profile,
                                                 Address node, std::size_t expected_slots) {
  const Connector::Request request = DiscoveryRequest(*profile, node);
  const std::vector<Words> commands = {{"CLUSTER", "INFO"}, {"CLUSTER", "SLOTS"}};
  const absl::StatusOr<std::vector<Reply>> replies =
      co_await ConnectAndCall(loop, profile->connector, request, commands);
  if (!replies.ok()) co_return replies.status();

  absl::StatusOr<Layout> layout = ParseClusterSlots((*replies)[1], node.host);
  if (!layout.ok()) co_return layout.status();
  // A node that is cut off reports the cluster down; one that is joining knows few slots.
  const ClusterHealth health = ParseClusterInfo((*replies)[0]);
  const bool doubtful = health.down || ServedSlotCount(*layout) < expected_slots;
  ServerView view{*std::move(layout), health.epoch, doubtful};
  co_return view;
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

Async<absl::StatusOr<ServerView>> ClusterDiscovery::Ask(const Address& server) const {
  return AskClusterNode(loop(), profile(), server,
                        adopted() ? ServedSlotCount(adopted()->layout) : kSlotCount);
}

}  // namespace cistern::redis
