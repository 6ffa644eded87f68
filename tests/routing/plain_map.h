#ifndef CISTERN_TESTS_ROUTING_PLAIN_MAP_H_
#define CISTERN_TESTS_ROUTING_PLAIN_MAP_H_

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "redis/routing/node_map.h"

namespace cistern::redis::test {

// Node N is at 127.0.0.1, port N + 1.
inline constexpr int kNodeCount = 6;

struct PlainLayout {
  struct Shard {
    int primary = 0;
    std::vector<Address> replicas;
    Slot first_slot = 0;
  };
  std::vector<Shard> shards;
  std::vector<std::uint16_t> shard_of_slot;
};

// What a Router and its nodes would know, as plain data that a test sets.
struct Knowledge {
  struct Health {
    bool sound = true;
    TimePoint avoided_until{};
    NodeMap::Silence silence;
  };

  std::shared_ptr<const PlainLayout> layout;
  absl::Status discovery_error;
  TimePoint checked_at = kNever;
  Duration command_timeout = std::chrono::seconds(1);
  std::array<Health, kNodeCount> health;
};

inline const Address& AddressOfNode(int node) {
  static const auto addresses = [] {
    std::array<Address, kNodeCount> all;
    for (std::uint16_t port = 1; port <= kNodeCount; ++port) all[port - 1] = {"127.0.0.1", port};
    return all;
  }();
  return addresses[node];
}

// One batch's view of `knowledge`, which must outlive it.
class PlainMap final : public NodeMap {
 public:
  explicit PlainMap(const Knowledge& knowledge) : knowledge_(knowledge) {}

  void Update() override { layout_ = knowledge_.layout; }
  bool UncheckedSince(TimePoint time) const override { return knowledge_.checked_at < time; }
  Duration command_timeout() const override { return knowledge_.command_timeout; }

  std::size_t shard_count() const override { return layout_->shards.size(); }
  absl::Status discovery_error() const override { return knowledge_.discovery_error; }
  std::span<const std::uint16_t> shard_of_slot() const override { return layout_->shard_of_slot; }
  Slot FirstSlot(std::size_t shard) const override { return layout_->shards[shard].first_slot; }
  NodeId Primary(std::size_t shard) override {
    return static_cast<NodeId>(layout_->shards[shard].primary);
  }
  std::size_t ReadReplicaCount(std::size_t shard) const override {
    return ReplicaAddresses(shard).size();
  }
  NodeId ReadReplica(std::size_t shard, std::size_t position) override {
    return NodeAt(ReplicaAddresses(shard)[position], true);
  }
  std::span<const Address> ReplicaAddresses(std::size_t shard) const override {
    return layout_->shards[shard].replicas;
  }
  NodeId NodeAt(const Address& address, bool may_add) override {
    const int node = address.port - 1;
    bool known = may_add;
    for (const PlainLayout::Shard& shard : layout_->shards) known |= shard.primary == node;
    return known && node < kNodeCount ? static_cast<NodeId>(node) : NodeId::kNone;
  }

  const Address& AddressOf(NodeId node) const override {
    return AddressOfNode(static_cast<int>(node));
  }
  bool IsSound(NodeId node) const override { return HealthOf(node).sound; }
  bool IsAvoided(NodeId node, TimePoint now) const override {
    return now < HealthOf(node).avoided_until || !IsSound(node);
  }
  Silence SilenceOf(NodeId node) const override { return HealthOf(node).silence; }

 private:
  const Knowledge::Health& HealthOf(NodeId node) const {
    return knowledge_.health.at(static_cast<std::size_t>(node));
  }

  const Knowledge& knowledge_;
  std::shared_ptr<const PlainLayout> layout_ = knowledge_.layout;
};

}  // namespace cistern::redis::test

#endif  // CISTERN_TESTS_ROUTING_PLAIN_MAP_H_
