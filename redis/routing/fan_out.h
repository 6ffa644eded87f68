#ifndef CISTERN_REDIS_ROUTING_FAN_OUT_H_
#define CISTERN_REDIS_ROUTING_FAN_OUT_H_

#include <cstdint>
#include <vector>

#include "redis/protocol/command_batch.h"
#include "redis/routing/node_map.h"
#include "redis/routing/route.h"

namespace cistern::redis {

// The commands of one batch that go to every primary or every node. Each goes to the first shard
// itself, and has a copy for each other node, at the end of the batch.
class FanOut {
 public:
  // Adds the copies of the commands in `wave` that need them, to it and to `batch` and `routes`.
  void AddCopies(Wave& wave, CommandBatch& batch, CommandRoutes& routes, NodeMap& nodes);
  // Gives each such command the outcome of all its nodes, by its Spread::Merge, and removes the
  // copies from `batch`.
  void MergeCopies(CommandBatch& batch, const CommandRoutes& routes);

 private:
  std::vector<std::uint32_t> original_of_copy_;
};

}  // namespace cistern::redis

#endif  // CISTERN_REDIS_ROUTING_FAN_OUT_H_
