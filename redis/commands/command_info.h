#ifndef CISTERN_REDIS_COMMANDS_COMMAND_INFO_H_
#define CISTERN_REDIS_COMMANDS_COMMAND_INFO_H_

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "pool/clock.h"
#include "redis/protocol/command_batch.h"

namespace cistern::redis {

// What one command, with its arguments, will do.
struct CommandInfo {
  // What the command needs of its connection.
  enum class Scope {
    kAny,
    kSession,    // One of its own: MULTI, WATCH, WAIT and their kin.
    kSubscribe,  // One that only listens.
    kNever,      // It would change the database, user, name or protocol, or end the connection.
  };

  std::string name;  // Upper case, from Redis's own list: "GET", "CONFIG GET".
  Nature nature = Nature::kWrite;
  Scope scope = Scope::kAny;
  std::vector<std::string_view> keys;  // Views of the arguments.
  std::optional<Duration> block;       // How long it may wait for data; kOff for ever.
  bool dangerous = false;              // Refused unless `allow_commands` lists it.
  bool other_database = false;         // Reads or changes a database other than the cache's.
  bool every_primary = false;          // In a cluster, all primaries must run it.
};

}  // namespace cistern::redis

#endif  // CISTERN_REDIS_COMMANDS_COMMAND_INFO_H_
