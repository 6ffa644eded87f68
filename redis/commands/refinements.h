#ifndef CISTERN_REDIS_COMMANDS_REFINEMENTS_H_
#define CISTERN_REDIS_COMMANDS_REFINEMENTS_H_

#include "redis/commands/command_info.h"

namespace cistern::redis {

// What only a command's arguments can tell. Each is a CommandRule::refine, and reads the arguments
// as Redis does wherever Redis accepts them.

void BlocksForLastSeconds(Args args, CommandInfo& info);
void BlocksForFirstSeconds(Args args, CommandInfo& info);
void BlocksForLastMilliseconds(Args args, CommandInfo& info);
void ReadsStreams(Args args, CommandInfo& info);     // XREAD and XREADGROUP.
void ReadsTimeSeries(Args args, CommandInfo& info);  // TS.READ.
void Sets(Args args, CommandInfo& info);
void Sorts(Args args, CommandInfo& info);
void SearchesAroundPoint(Args args, CommandInfo& info);   // GEORADIUS.
void SearchesAroundMember(Args args, CommandInfo& info);  // GEORADIUSBYMEMBER.
void Migrates(Args args, CommandInfo& info);
void Copies(Args args, CommandInfo& info);
void AsksAboutSlot(Args args, CommandInfo& info);  // CLUSTER COUNTKEYSINSLOT and its kin.

}  // namespace cistern::redis

#endif  // CISTERN_REDIS_COMMANDS_REFINEMENTS_H_
