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
std::uint16_t DigestOfLayout(NodeMap& nodes) {
  std::string text;
  for (std::size_t shard = 0; shard < nodes.shard_count(); ++shard) {
    absl::StrAppend(&text, nodes.FirstSlot(shard), " ",
                    nodes.AddressOf(nodes.Primary(shard)).ToString(), " ");
  }
  return std::max<Slot>(SlotOf(text), 1);
}

// Empty after the last shard.
std::optional<Slot> FirstSlotOfNextShard(const NodeMap& nodes, Slot slot) {
  std::optional<Slot> next;
  for (std::size_t shard = 0; shard < nodes.shard_count(); ++shard) {
    const Slot first = nodes.FirstSlot(shard);
    if (first > slot && (!next || first < *next)) next = first;
  }
  return next;
}

void AdvanceScanCursor(Command& scan, NodeMap& nodes) {
  std::uint64_t node_cursor = 0;
  if (scan.reply.items.empty() || !absl::SimpleAtoi(scan.reply.items[0].text, &node_cursor) ||
      node_cursor > std::numeric_limits<std::uint64_t>::max() / kCursorPlaces) {
    scan.status = MakeError(Reason::kRedisError,
                            "this server's SCAN cursor cannot span a cluster: use the Scan RPC");
    return;
  }
  const std::uint16_t layout = DigestOfLayout(nodes);
  std::optional<Slot> slot = scan.spread.slot;
  if (scan.spread.layout != 0 && scan.spread.layout != layout) {
    slot = 0;
    node_cursor = 0;
  } else if (node_cursor == 0) {
    slot = FirstSlotOfNextShard(nodes, scan.spread.slot);
  }
  scan.reply.items[0].text =
      std::to_string(slot ? node_cursor * kCursorPlaces + layout * kSlotCount + *slot : 0);
}

}  // namespace

std::optional<ScanPosition> ScanPosition::Parse(std::string_view cursor) {
  std::uint64_t number = 0;
  if (!absl::SimpleAtoi({cursor.data(), cursor.size()}, &number)) return std::nullopt;
  return ScanPosition{static_cast<Slot>(number % kSlotCount),
                      static_cast<std::uint16_t>(number % kCursorPlaces / kSlotCount),
                      std::to_string(number / kCursorPlaces)};
}

void AdvanceScanCursors(CommandBatch& batch, NodeMap& nodes) {
  for (Command& command : batch.commands) {
    if (command.spread.reach == Spread::Reach::kEachPrimaryInTurn && command.status.ok()) {
      AdvanceScanCursor(command, nodes);
    }
  }
}

}  // namespace cistern::redis
