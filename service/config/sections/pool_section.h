#ifndef CISTERN_SERVICE_CONFIG_SECTIONS_POOL_SECTION_H_
#define CISTERN_SERVICE_CONFIG_SECTIONS_POOL_SECTION_H_

#include <string>
#include <string_view>

#include "pool/options.h"
#include "service/config/syntax/field.h"

namespace cistern::service {

enum class PoolScope { kAllCaches, kOneCache };

// Changes the options that a `pool:` section names, and validates the result.
void ReadPoolSection(const Field& field, PoolScope scope, pool::Options& options);

// A Section::Hint for pool options that are outside `pool:`, or go by Jedis's names.
std::string PoolOptionHint(std::string_view key);

}  // namespace cistern::service

#endif  // CISTERN_SERVICE_CONFIG_SECTIONS_POOL_SECTION_H_
