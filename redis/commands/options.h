#ifndef CISTERN_REDIS_COMMANDS_OPTIONS_H_
#define CISTERN_REDIS_COMMANDS_OPTIONS_H_

#include <cstddef>
#include <string_view>

#include "redis/protocol/command_batch.h"

namespace cistern::redis {

// Whether Redis takes `arg` for the option `word`: in either case, and only up to a NUL.
bool IsWord(std::string_view arg, std::string_view word);

// The arguments after `option`; none if it is absent. Reads the options that start at `first` as
// Redis does: the last mention wins, and an operand is never taken for an option, so the group in
// "XREADGROUP GROUP block ..." blocks nothing.
Args AfterOption(Args args, std::size_t first, std::string_view option);

// Whether `option` is among those options more than once.
bool RepeatsOption(Args args, std::size_t first, std::string_view option);

}  // namespace cistern::redis

#endif  // CISTERN_REDIS_COMMANDS_OPTIONS_H_
