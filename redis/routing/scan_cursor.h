#ifndef CISTERN_REDIS_ROUTING_SCAN_CURSOR_H_
#define CISTERN_REDIS_ROUTING_SCAN_CURSOR_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "redis/protocol/command_batch.h"
#include "redis/routing/node_map.h"

namespace cistern::redis {

// A caller's own SCAN walks a whole cluster with one cursor, a number that holds these three.
struct ScanPosition {
  // Empty unless `cursor` is a number.
  static std::optional<ScanPosition> Parse(std::string_view cursor);

  Slot slot = 0;             // The first slot of the shard that it has reached.
  std::uint16_t layout = 0;  // A digest of the primaries and their order; 0 at the start.
  std::string node_cursor;   // That shard's own.
};

// In the reply to each SCAN of `batch` that succeeded, replaces the shard's cursor with the
// caller's next one, which is 0 only after the last shard. If the layout has changed, it leads back
// to the first shard, since SCAN may repeat a key but must not miss one.
void AdvanceScanCursors(CommandBatch& batch, NodeMap& nodes);

}  // namespace cistern::redis

#endif  // CISTERN_REDIS_ROUTING_SCAN_CURSOR_H_
