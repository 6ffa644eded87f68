#ifndef CISTERN_CLI_COMMANDS_ADMIN_POOL_TEXT_H_
#define CISTERN_CLI_COMMANDS_ADMIN_POOL_TEXT_H_

#include <string>

#include "cistern/v1/admin.pb.h"

namespace cistern::cli {

using Pools = google::protobuf::RepeatedPtrField<v1::Pool>;

// A count, or "none" for no limit.
std::string FormatLimit(int64_t limit);

// The lane, and whether it is suspended.
std::string FormatLane(const v1::Pool& pool);

// A line for each pool that has had an error, after an empty line; or nothing.
std::string FormatLastErrors(const Pools& pools);

// A table of `pools`, with a row for `total` if it is given and there are several.
std::string FormatPools(const Pools& pools, const v1::Pool* total);

}  // namespace cistern::cli

#endif  // CISTERN_CLI_COMMANDS_ADMIN_POOL_TEXT_H_
