#include "redis/routing/node_choice.h"

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/errors.h"

namespace cistern::redis {
namespace {

std::size_t ShardIndexOfSlot(std::span<const std::uint16_t> shard_of_slot, Slot slot) {
  return shard_of_slot.empty() ? 0 : shard_of_slot[slot];
}

// The index of the part for `node`, which is added if there is none yet.
std::size_t PartForNode(NodeId node, WaveParts& parts, std::size_t wave_size) {
  const auto position = std::ranges::find(parts, node, &WavePart::node) - parts.begin();
  if (position == std::ssize(parts)) {
    WavePart& part = parts.emplace_back();
    part.node = node;
    part.indices.reserve(wave_size);
  }
  return position;
}

}  // namespace

NodeId AnyPrimary(NodeMap& nodes) {
  std::size_t lowest = 0;
  for (std::size_t shard = 1; shard < nodes.shard_count(); ++shard) {
    if (nodes.FirstSlot(shard) < nodes.FirstSlot(lowest)) lowest = shard;
  }
  if (nodes.IsSound(nodes.Primary(lowest))) return nodes.Primary(lowest);
  std::optional<std::size_t> sound;
  for (std::size_t shard = 0; shard < nodes.shard_count(); ++shard) {
    const bool is_lower = !sound || nodes.FirstSlot(shard) < nodes.FirstSlot(*sound);
    if (is_lower && nodes.IsSound(nodes.Primary(shard))) sound = shard;
  }
  return nodes.Primary(sound.value_or(lowest));
}

NodeId PrimaryOfSlot(NodeMap& nodes, Slot slot) {
  const std::size_t shard = ShardIndexOfSlot(nodes.shard_of_slot(), slot);
  return shard < nodes.shard_count() ? nodes.Primary(shard) : NodeId::kNone;
}

absl::Status NoNodeServes(Slot slot) {
  return MakeError(Reason::kRedisNotReady, fmt::format("no node serves slot {}", slot));
}

CommandRoute RouteInCluster(const CommandBatch& batch, Command& command, std::string_view cache) {
  const Args keys = batch.KeysOf(command);
  if (keys.empty()) {
    return {.slot = command.spread.slot,
            .anywhere = command.spread.reach == Spread::Reach::kAnyPrimary};
  }
  const Slot slot = SlotOf(keys.front());
  for (const std::string_view key : keys.subspan(1)) {
    if (SlotOf(key) == slot) continue;
    command.status = MakeError(
        Reason::kInvalidRequest,
        fmt::format(
            "cache {}: the keys '{}' and '{}' are in different cluster slots; give keys "
            "that are used together one hash tag, as in {{user:1}}:name and {{user:1}}:cart",
            cache, Printable(keys.front()), Printable(key)));
    break;
  }
  return {.slot = slot};
}

NodeId NodeChoice::NodeFor(const CommandRoute& route, NodeMap& nodes) const {
  if (pinned()) return pinned_;
  if (route.chosen) return route.node;
  if (route.anywhere) return AnyPrimary(nodes);
  if (!replicas_) return PrimaryOfSlot(nodes, route.slot);
  const std::size_t shard = ShardIndexOfSlot(nodes.shard_of_slot(), route.slot);
  if (shard >= nodes.shard_count()) return NodeId::kNone;
  const std::size_t count = nodes.ReadReplicaCount(shard);
  for (std::size_t i = 0; i < count; ++i) {
    const NodeId replica = nodes.ReadReplica(shard, (i + replicas_->turn) % count);
    if (!nodes.IsAvoided(replica, replicas_->start)) return replica;
  }
  return nodes.Primary(shard);
}

WaveParts NodeChoice::Split(const Wave& wave, CommandRoutes& routes, NodeMap& nodes) const {
  // A shard's node is chosen for its first command, so that each of the others costs two look-ups.
  constexpr std::uint32_t kAnyShard = 1U << 16;
  struct Choice {
    std::uint32_t shard = kAnyShard + 1;
    std::uint32_t part = 0;
  };
  std::array<Choice, 16> recent;

  WaveParts parts;
  const auto shard_of_slot = nodes.shard_of_slot();
  for (const std::uint32_t index : wave) {
    CommandRoute& route = routes[index];
    const std::uint32_t shard =
        route.anywhere ? kAnyShard : ShardIndexOfSlot(shard_of_slot, route.slot);
    Choice own;
    Choice& choice = route.chosen ? own : recent[shard % recent.size()];
    if (choice.shard != shard) {
      choice.shard = shard;
      choice.part = PartForNode(NodeFor(route, nodes), parts, wave.size());
    }
    WavePart& part = parts[choice.part];
    route.node = part.node;
    part.indices.push_back(index);
  }
  return parts;
}

}  // namespace cistern::redis
