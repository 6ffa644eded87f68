#ifndef CISTERN_REDIS_ROUTING_SCAN_CURSOR_H_
#define CISTERN_REDIS_ROUTING_SCAN_CURSOR_H_

#include <optional>
#include <string>
#include <string_view>

#include "redis/protocol/command_batch.h"
#include "redis/routing/topology.h"

namespace cistern::redis {

// A caller's own SCAN walks a whole cluster with one cursor: a number that holds the first slot of
// the shard that it has reached, and that shard's own cursor.
struct ScanPosition {
  // Empty unless `cursor` is a number.
  static std::optional<ScanPosition> Parse(std::string_view cursor);

  Slot slot = 0;
  std::string node_cursor;
};

// Replaces the shard's cursor in the reply to `scan` with the caller's next one, which is 0 only
// after the last shard. REQUIRES: the command succeeded.
void AdvanceScanCursor(Command& scan, const Topology& topology);

}  // namespace cistern::redis

#endif  // CISTERN_REDIS_ROUTING_SCAN_CURSOR_H_
