#ifndef CISTERN_CLI_TEXT_REPLY_H_
#define CISTERN_CLI_TEXT_REPLY_H_

#include <string>

#include "cistern/v1/cache.pb.h"

namespace cistern::cli {

// Lines for a person, as redis-cli shows them: typed, quoted and numbered.
std::string FormatReply(const v1::Value& value);

// For a pipe: a lone string is its exact bytes, and anything else takes a line for each item.
std::string FormatRawReply(const v1::Value& value);

}  // namespace cistern::cli

#endif  // CISTERN_CLI_TEXT_REPLY_H_
