#ifndef CISTERN_REDIS_ROUTING_ROUTE_H_
#define CISTERN_REDIS_ROUTING_ROUTE_H_

#include <cstdint>
#include <limits>

#include "absl/container/inlined_vector.h"
#include "redis/io/exchange.h"
#include "redis/routing/node_map.h"

namespace cistern::redis {

// Where one command of a batch goes.
struct CommandRoute {
  static constexpr std::uint32_t kNoLeader = std::numeric_limits<std::uint32_t>::max();

  // The index of the command that this one follows to its node; see ordering.h.
  std::uint32_t leader = kNoLeader;
  NodeId node = NodeId::kNone;  // Of the last try, or of the next if `chosen`.
  Slot slot = 0;
  bool anywhere = false;  // Any primary of the cluster will do.
  bool chosen = false;    // `node` comes from a redirect or a leader, or is one of every replica.
  bool withheld = false;  // It failed for what was known of `node`, and so tells nothing new.
  bool one_replica = false;  // A copy for the replica `node`, which no other can stand in for.
  bool ran = false;          // It failed, but only after `node` had accepted it.
};

// One for each command of a batch.
using CommandRoutes = absl::InlinedVector<CommandRoute, 1>;

// The indices of commands that may be in flight together, in the order in which they are sent.
using Wave = Exchange::Indices;

// The commands of a wave that go to one node.
struct WavePart {
  NodeId node;
  Exchange::Indices indices;
};
using WaveParts = absl::InlinedVector<WavePart, 4>;

}  // namespace cistern::redis

#endif  // CISTERN_REDIS_ROUTING_ROUTE_H_
