#ifndef CISTERN_REDIS_ROUTING_SHARD_WALK_H_
#define CISTERN_REDIS_ROUTING_SHARD_WALK_H_

#include <memory>
#include <string>
#include <vector>

#include "redis/routing/topology.h"

namespace cistern::redis {

// The place of a scan that visits each primary in turn, and begins a shard again if its primary is
// replaced. For one thread at a time. All but finished() require that it has not finished.
class ShardWalk {
 public:
  explicit ShardWalk(const Topology& topology);

  bool finished() const { return shards_.empty(); }
  // Where the next SCAN goes, and its cursor.
  const std::shared_ptr<Node>& node() const { return shards_.back().primary; }
  const std::string& cursor() const { return cursor_; }

  // Takes the cursor that node() has answered with.
  void Advance(std::string cursor);
  // True if the present shard has a new primary, on which it now starts from the beginning.
  bool FollowFailover(const Topology& topology);

 private:
  struct Shard {
    std::shared_ptr<Node> primary;
    Slot slot = 0;  // One of its own, by which to find its next primary.
  };

  std::vector<Shard> shards_;  // Still to do, from the back.
  std::string cursor_ = "0";
};

}  // namespace cistern::redis

#endif  // CISTERN_REDIS_ROUTING_SHARD_WALK_H_
