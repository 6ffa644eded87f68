#ifndef CISTERN_REDIS_ROUTING_NODE_CHOICE_H_
#define CISTERN_REDIS_ROUTING_NODE_CHOICE_H_

#include <cstddef>
#include <optional>
#include <string_view>

#include "absl/status/status.h"
#include "redis/protocol/command_batch.h"
#include "redis/routing/node_map.h"
#include "redis/routing/route.h"

namespace cistern::redis {

// For what any node can answer: the primary of the lowest slot, or while that is failing, another.
// REQUIRES: there is a shard.
NodeId AnyPrimary(NodeMap& nodes);

// kNone if no node serves the slot. Outside a cluster, any slot gives the one primary.
NodeId PrimaryOfSlot(NodeMap& nodes, Slot slot);
absl::Status NoNodeServes(Slot slot);

// The route of a command in a cluster. A command with keys in several slots is failed instead.
CommandRoute RouteInCluster(const CommandBatch& batch, Command& command, std::string_view cache);

// Chooses the nodes of one batch's commands.
class NodeChoice {
 public:
  // Everything goes to `node`.
  void Pin(NodeId node) { pinned_ = node; }
  // Prefers each shard's replicas, from the `turn`th on, but for those that are avoided at `start`
  // or come to be later.
  void UseReplicas(std::size_t turn, TimePoint start) { replicas_ = {turn, start}; }

  bool pinned() const { return pinned_ != NodeId::kNone; }
  bool uses_replicas() const { return replicas_.has_value(); }

  // kNone if no node serves the route.
  NodeId NodeFor(const CommandRoute& route, NodeMap& nodes) const;
  // Sets the node of each route of `wave`. One part's node may be kNone.
  WaveParts Split(const Wave& wave, CommandRoutes& routes, NodeMap& nodes) const;

 private:
  struct ReplicaTurn {
    std::size_t turn;
    TimePoint start;
  };

  NodeId pinned_ = NodeId::kNone;
  std::optional<ReplicaTurn> replicas_;
};

}  // namespace cistern::redis

#endif  // CISTERN_REDIS_ROUTING_NODE_CHOICE_H_
