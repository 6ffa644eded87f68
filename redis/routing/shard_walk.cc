#include "redis/routing/shard_walk.h"

#include <utility>

namespace cistern::redis {

ShardWalk::ShardWalk(const Topology& topology) {
  shards_.reserve(topology.shards.size());
  for (const Topology::Shard& shard : topology.shards) {
    shards_.push_back({shard.primary, shard.first_slot});
  }
}

void ShardWalk::Advance(std::string cursor) {
  cursor_ = std::move(cursor);
  if (cursor_ == "0") shards_.pop_back();
}

bool ShardWalk::FollowFailover(const Topology& topology) {
  Shard& shard = shards_.back();
  const Topology::Shard* owner = topology.ShardOf(shard.slot);
  // If only the slot has moved, the node is still a primary.
  if (owner == nullptr || topology.IsPrimary(shard.primary)) return false;
  shard.primary = owner->primary;
  cursor_ = "0";  // A cursor means nothing to another server.
  return true;
}

}  // namespace cistern::redis
