#include "redis/routing/scan_cursor.h"

#include <algorithm>
#include <limits>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "base/errors.h"

namespace cistern::redis {
namespace {

// A cursor's low part holds the slot and the layout, each below kSlotCount.
constexpr std::uint64_t kCursorPlaces = kSlotCount * kSlotCount;

// Never 0, and the same in every replica of Cistern.
std::uint16_t DigestOfLayout(const Topology& topology) {
  std::string text;
  for (const Topology::Shard& shard : topology.shards) {
    absl::StrAppend(&text, shard.first_slot, " ", shard.primary->endpoint().node, " ");
  }
  return std::max<Slot>(SlotOf(text), 1);
}

// Empty after the last shard.
std::optional<Slot> FirstSlotOfNextShard(const Topology& topology, Slot slot) {
  std::optional<Slot> next;
  for (const Topology::Shard& shard : topology.shards) {
    if (shard.first_slot > slot && (!next || shard.first_slot < *next)) next = shard.first_slot;
  }
  return next;
}

}  // namespace

std::optional<ScanPosition> ScanPosition::Parse(std::string_view cursor) {
  std::uint64_t number = 0;
  if (!absl::SimpleAtoi({cursor.data(), cursor.size()}, &number)) return std::nullopt;
  return ScanPosition{static_cast<Slot>(number % kSlotCount),
                      static_cast<std::uint16_t>(number % kCursorPlaces / kSlotCount),
                      std::to_string(number / kCursorPlaces)};
}

void AdvanceScanCursor(Command& scan, const Topology& topology) {
  std::uint64_t node_cursor = 0;
  if (scan.reply.items.empty() || !absl::SimpleAtoi(scan.reply.items[0].text, &node_cursor) ||
      node_cursor > std::numeric_limits<std::uint64_t>::max() / kCursorPlaces) {
    scan.status = MakeError(Reason::kRedisError,
                            "this server's SCAN cursor cannot span a cluster: use the Scan RPC");
    return;
  }
  const std::uint16_t layout = DigestOfLayout(topology);
  std::optional<Slot> slot = scan.spread.slot;
  if (scan.spread.layout != 0 && scan.spread.layout != layout) {
    slot = 0;
    node_cursor = 0;
  } else if (node_cursor == 0) {
    slot = FirstSlotOfNextShard(topology, scan.spread.slot);
  }
  scan.reply.items[0].text =
      std::to_string(slot ? node_cursor * kCursorPlaces + layout * kSlotCount + *slot : 0);
}

}  // namespace cistern::redis
