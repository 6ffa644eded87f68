#ifndef CISTERN_SERVICE_CONFIG_KEYS_KEYS_H_
#define CISTERN_SERVICE_CONFIG_KEYS_KEYS_H_

// Every key of the configuration, in a table for each section. table/table.h explains a row.
// Reading blocks on the file system, since the files that keys name are checked.

#include <string>
#include <string_view>

#include "cache/settings.h"
#include "pool/options.h"
#include "redis/settings.h"
#include "service/config/config.h"
#include "service/config/syntax/field.h"
#include "service/config/table/table.h"
#include "service/config/table/type.h"

namespace cistern::service::settings {

// top_keys.cc: the whole file. Thread-safe.
const Type<Config>& AllKeys();

// client_keys.cc: an entry of `clients`, and the top level's rule for all the entries.
Type<ClientConfig> ClientKeys();
void CheckClients(const Section& top, const Config& config);

// cache_keys.cc: an entry of `caches`.
Type<cache::Settings> CacheKeys();

// script_keys.cc: an entry of a cache's `scripts`.
Type<cache::Script> ScriptKeys();

// deployment_keys.cc: those keys of a cache that say where its Redis is and how to get in.
Table<redis::Deployment> DeploymentKeys();

// pool_keys.cc: a `pool` section, made from pool::OptionFields().
enum class PoolScope { kAllCaches, kOneCache };
Type<pool::Options> PoolKeys(PoolScope scope);
// A Section::Hint for pool options that are outside `pool`, or go by Jedis's names.
std::string PoolOptionHint(std::string_view key);

}  // namespace cistern::service::settings

#endif  // CISTERN_SERVICE_CONFIG_KEYS_KEYS_H_
