#ifndef CISTERN_REDIS_COMMANDS_COMMAND_TABLE_H_
#define CISTERN_REDIS_COMMANDS_COMMAND_TABLE_H_

#include <memory>

#include "absl/status/statusor.h"
#include "redis/commands/command_info.h"
#include "redis/protocol/reply.h"

namespace cistern::redis {

// What Redis says of its commands, corrected where that is wrong or silent. Immutable.
class CommandTable {
 public:
  // From the reply to COMMAND. REDIS_ERROR if it has no usable entry.
  static absl::StatusOr<std::shared_ptr<const CommandTable>> FromReply(const Reply& reply);

  // REQUIRES: !args.empty(). REDIS_ERROR, with the word ERR, for a command that Redis does not have
  // or the wrong number of arguments.
  absl::StatusOr<CommandInfo> Describe(Args args) const;
};

}  // namespace cistern::redis

#endif  // CISTERN_REDIS_COMMANDS_COMMAND_TABLE_H_
