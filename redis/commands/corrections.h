#ifndef CISTERN_REDIS_COMMANDS_CORRECTIONS_H_
#define CISTERN_REDIS_COMMANDS_CORRECTIONS_H_

#include <array>
#include <string_view>
#include <vector>

#include "redis/commands/command_info.h"
#include "redis/commands/key_spec.h"

namespace cistern::redis {

// All that Cistern knows about one command or subcommand, whatever its arguments.
struct CommandRule {
  CommandInfo info;  // With no keys.
  std::vector<KeySpec> key_specs;
  // If set, adds what only the arguments can tell. REQUIRES: !args.empty().
  void (*refine)(Args args, CommandInfo& info) = nullptr;
};

// The commands with CommandInfo::remedy.
inline constexpr std::array<std::string_view, 6> kRemedies = {
    "CLIENT UNPAUSE", "FAILOVER", "FUNCTION KILL", "FUNCTION STATS", "SCRIPT KILL", "SHUTDOWN"};

// Puts right what COMMAND gets wrong or leaves out about `name` ("CLIENT", "CLIENT ID"). For a
// subcommand, apply its container's name first.
void Correct(std::string_view name, CommandRule& rule);

// The subcommands of `container` that Correct() knows, as full names. Redis 6 lists none itself.
std::vector<std::string_view> CorrectedSubcommands(std::string_view container);

}  // namespace cistern::redis

#endif  // CISTERN_REDIS_COMMANDS_CORRECTIONS_H_
