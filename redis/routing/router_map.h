#ifndef CISTERN_REDIS_ROUTING_ROUTER_MAP_H_
#define CISTERN_REDIS_ROUTING_ROUTER_MAP_H_

#include <memory>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "redis/routing/node_map.h"
#include "redis/routing/router.h"

namespace cistern::redis {

// The NodeMap of a Router's real nodes. It keeps alive each node that it has named.
class RouterMap final : public NodeMap {
 public:
  RouterMap(std::shared_ptr<Router> router, Router::TopologyPtr topology)
      : router_(std::move(router)), topology_(std::move(topology)) {}

  Router& router() const { return *router_; }
  Node& operator[](NodeId id) const { return *nodes_[static_cast<std::size_t>(id)]; }
  // Names a node that the topology may lack. kNone for null.
  NodeId Adopt(const std::shared_ptr<Node>& node);
  // Keeps the node alive beyond this map.
  std::shared_ptr<const void> Keep(NodeId id) const;

  void Update() override;
  bool UncheckedSince(TimePoint time) const override { return router_->UncheckedSince(time); }
  Duration command_timeout() const override;

  std::size_t shard_count() const override { return topology_->shards.size(); }
  absl::Status discovery_error() const override { return topology_->error; }
  std::span<const std::uint16_t> shard_of_slot() const override { return topology_->shard_of_slot; }
  Slot FirstSlot(std::size_t shard) const override { return topology_->shards[shard].first_slot; }
  NodeId Primary(std::size_t shard) override { return IdOf(*topology_->shards[shard].primary); }
  std::size_t ReadReplicaCount(std::size_t shard) const override {
    return topology_->shards[shard].replicas.size();
  }
  NodeId ReadReplica(std::size_t shard, std::size_t position) override {
    return IdOf(*topology_->shards[shard].replicas[position]);
  }
  std::span<const Address> ReplicaAddresses(std::size_t shard) const override {
    return topology_->shards[shard].replica_addresses;
  }
  NodeId NodeAt(const Address& address, bool may_add) override {
    return Adopt(router_->NodeAt(address, may_add));
  }

  const Address& AddressOf(NodeId node) const override { return (*this)[node].address(); }
  bool IsSound(NodeId node) const override { return (*this)[node].health().sound(); }
  bool IsAvoided(NodeId node, TimePoint now) const override { return (*this)[node].avoided(now); }
  Silence SilenceOf(NodeId node) const override;

 private:
  NodeId IdOf(Node& node);

  const std::shared_ptr<Router> router_;
  Router::TopologyPtr topology_;
  absl::InlinedVector<Node*, 4> nodes_;  // By NodeId.
  // Those of nodes_ that topology_ may lack. A node's reference count is shared by all threads, so
  // a batch that succeeds at once never touches it.
  std::vector<std::shared_ptr<Node>> kept_;
};

}  // namespace cistern::redis

#endif  // CISTERN_REDIS_ROUTING_ROUTER_MAP_H_
