#ifndef CISTERN_REDIS_ROUTING_NODE_MAP_H_
#define CISTERN_REDIS_ROUTING_NODE_MAP_H_

#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>

#include "absl/status/status.h"
#include "base/address.h"
#include "pool/clock.h"
#include "redis/protocol/slot.h"

namespace cistern::redis {

// Names a node for as long as the NodeMap that gave it lives.
enum class NodeId : std::uint16_t { kNone = std::numeric_limits<std::uint16_t>::max() };

// What routing may ask about one cache's nodes. No question waits or sends anything. The shards
// stay as they are until Update(); a node's health may change at any time. For one thread at a
// time.
class NodeMap {
 public:
  struct Silence {
    absl::Status cause;      // OK unless the node's last connect or command timed out.
    bool confirmed = false;  // A probe has timed out too.
  };

  virtual ~NodeMap() = default;

  // Takes up the latest topology.
  virtual void Update() = 0;
  // Whether the topology may have changed before `time` without a discovery having looked.
  virtual bool UncheckedSince(TimePoint time) const = 0;
  virtual Duration command_timeout() const = 0;

  virtual std::size_t shard_count() const = 0;
  // Why there are no shards, if there are none.
  virtual absl::Status discovery_error() const = 0;
  // Empty outside a cluster. A slot that no node serves has a value of shard_count() or more.
  virtual std::span<const std::uint16_t> shard_of_slot() const = 0;
  virtual Slot FirstSlot(std::size_t shard) const = 0;
  virtual NodeId Primary(std::size_t shard) = 0;
  // The replicas that may serve reads: none unless `read_from: prefer_replica`.
  virtual std::size_t ReadReplicaCount(std::size_t shard) const = 0;
  virtual NodeId ReadReplica(std::size_t shard, std::size_t position) = 0;
  // All of a shard's replicas, whatever `read_from` is.
  virtual std::span<const Address> ReplicaAddresses(std::size_t shard) const = 0;
  // kNone if the node is unknown and `may_add` is false, or if the cache has too many nodes.
  virtual NodeId NodeAt(const Address& address, bool may_add) = 0;

  // These require a node other than kNone.
  virtual const Address& AddressOf(NodeId node) const = 0;
  // False from a failure until a probe succeeds.
  virtual bool IsSound(NodeId node) const = 0;
  // Whether reads that have another choice should keep away.
  virtual bool IsAvoided(NodeId node, TimePoint now) const = 0;
  virtual Silence SilenceOf(NodeId node) const = 0;
};

}  // namespace cistern::redis

#endif  // CISTERN_REDIS_ROUTING_NODE_MAP_H_
