#ifndef CISTERN_REDIS_COMMANDS_COMMAND_TABLE_H_
#define CISTERN_REDIS_COMMANDS_COMMAND_TABLE_H_

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>

#include "absl/status/statusor.h"
#include "redis/commands/command_info.h"
#include "redis/commands/corrections.h"
#include "redis/protocol/reply.h"

namespace cistern::redis {

// What Redis says of its commands, corrected where that is wrong or silent. Immutable.
class CommandTable {
 public:
  // From the reply to COMMAND. REDIS_ERROR if it has no usable entry.
  static absl::StatusOr<std::shared_ptr<const CommandTable>> FromReply(const Reply& reply);

  // Has only the remedies, such as SCRIPT KILL, which a busy Redis runs while it refuses COMMAND.
  static const std::shared_ptr<const CommandTable>& OfRemedies();

  // REQUIRES: !args.empty(). REDIS_ERROR, with the word ERR, for a command that Redis does not have
  // or the wrong number of arguments. INVALID_REQUEST for arguments that Redis mishandles.
  absl::StatusOr<CommandInfo> Describe(Args args) const;

 private:
  struct Entry {
    CommandRule rule;
    std::int64_t arity = -1;  // The number of arguments, name included; if negative, the least.
    bool has_subcommands = false;
    bool lists_subcommands = false;  // All of them, so that any other is unknown.
  };

  void Add(const Reply& description);
  Entry* Insert(const Reply& description, std::string_view container);
  const Entry* Find(std::string_view container, std::string_view word) const;

  std::unordered_map<std::string, Entry> entries_;  // By CommandInfo::name.
};

}  // namespace cistern::redis

#endif  // CISTERN_REDIS_COMMANDS_COMMAND_TABLE_H_
