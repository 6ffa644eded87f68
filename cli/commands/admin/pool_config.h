#ifndef CISTERN_CLI_COMMANDS_ADMIN_POOL_CONFIG_H_
#define CISTERN_CLI_COMMANDS_ADMIN_POOL_CONFIG_H_

#include <string>
#include <vector>

#include "cistern/v1/admin.pb.h"

namespace cistern::cli {

// Reads "NAME=VALUE" words, or "NAME VALUE" pairs. Names may be spelled as in the configuration
// file: max_wait, max-wait or maxWait. Throws UsageError.
v1::PoolConfig ParsePoolConfig(const std::vector<std::string>& words);

}  // namespace cistern::cli

#endif  // CISTERN_CLI_COMMANDS_ADMIN_POOL_CONFIG_H_
