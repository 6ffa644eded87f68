#ifndef CISTERN_REDIS_ROUTING_ORDERING_H_
#define CISTERN_REDIS_ROUTING_ORDERING_H_

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "redis/protocol/command_batch.h"
#include "redis/protocol/slot.h"

namespace cistern::redis {

// Two commands must keep their order if they share a key and either may write. One that may write
// and names no key, such as FLUSHDB, must keep its order with every other.

// For each command, the number of a wave such that no two in one wave must keep their order, and
// waves may run in turn. `slots` are the commands' own. Empty if one wave will do.
std::vector<std::uint32_t> PlanWaves(const CommandBatch& batch, std::span<const Slot> slots);

// The same, but a write only waits for the reads before it. Then if a failover cuts the connection,
// no write that may have run stands in the way of sending a read again.
std::vector<std::uint32_t> PlanWavesAfterReads(const CommandBatch& batch);

// The commands that may have run, for asking whether an earlier one can still be tried again.
class LaterCommands {
 public:
  explicit LaterCommands(const CommandBatch& batch) : batch_(batch) {}

  void Add(const Command& command);
  bool MustFollow(const Command& earlier) const;

 private:
  const CommandBatch& batch_;
  absl::flat_hash_map<std::string_view, bool, std::hash<std::string_view>> written_by_key_;
  bool any_ = false;
  bool any_write_ = false;
  bool keyless_write_ = false;
};

}  // namespace cistern::redis

#endif  // CISTERN_REDIS_ROUTING_ORDERING_H_
