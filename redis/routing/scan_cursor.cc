#include "redis/routing/scan_cursor.h"

#include <algorithm>
#include <cstdint>
#include <limits>

#include "absl/strings/numbers.h"
#include "redis/call/errors.h"

namespace cistern::redis {

std::optional<ScanPosition> ScanPosition::Parse(std::string_view cursor) {
  std::uint64_t number = 0;
  if (!absl::SimpleAtoi({cursor.data(), cursor.size()}, &number)) return std::nullopt;
  return ScanPosition{static_cast<Slot>(number % kSlotCount), std::to_string(number / kSlotCount)};
}

void AdvanceScanCursor(Command& scan, const Topology& topology) {
  std::uint64_t node_cursor = 0;
  if (scan.reply.items.empty() || !absl::SimpleAtoi(scan.reply.items[0].text, &node_cursor) ||
      node_cursor > std::numeric_limits<std::uint64_t>::max() / kSlotCount) {
    scan.status = MakeError(Reason::kRedisError,
                            "this server's SCAN cursor cannot span a cluster: use the Scan RPC");
    return;
  }
  std::size_t slot = scan.spread.slot;
  if (node_cursor == 0) {
    slot = kSlotCount;
    for (const Topology::Shard& shard : topology.shards) {
      if (shard.first_slot > scan.spread.slot) slot = std::min<std::size_t>(slot, shard.first_slot);
    }
  }
  scan.reply.items[0].text = std::to_string(node_cursor * kSlotCount + slot % kSlotCount);
}

}  // namespace cistern::redis
