#ifndef CISTERN_REDIS_COMMANDS_OPTIONS_H_
#define CISTERN_REDIS_COMMANDS_OPTIONS_H_

#include <cstddef>
#include <string_view>

#include "redis/protocol/command_batch.h"

namespace cistern::redis {

// Whether `arg` is `word`, in either case.
bool IsWord(std::string_view arg, std::string_view word);

// The arguments after `option`; none if it is absent. Reads the options that start at `first` as
// Redis does: the last mention wins, and an operand is never taken for an option, so the group in
// "XREADGROUP GROUP block ..." blocks nothing.
Args AfterOption(Args args, std::size_t first, std::string_view option);

}  // namespace cistern::redis

#endif  // CISTERN_REDIS_COMMANDS_OPTIONS_H_
