#ifndef CISTERN_SERVICE_RELOAD_REDIS_SECRETS_H_
#define CISTERN_SERVICE_RELOAD_REDIS_SECRETS_H_

#include <cstddef>
#include <map>
#include <string>
#include <vector>

#include "base/call_context.h"
#include "cache/registry.h"
#include "service/config/config.h"

// The passwords and certificates for Redis. Connects read their files, so a reload has nothing to
// put in force: it says which have changed, and tries them.
namespace cistern::service {

// A hash of each file's contents, by its key: "caches.default.password_file".
using SecretHashes = std::map<std::string, std::size_t>;

// Blocks on the file system.
SecretHashes HashRedisSecrets(const Config& config);

// A line for each key that both have, with different contents.
std::vector<std::string> DescribeChanges(const SecretHashes& before, const SecretHashes& after);

// As redis::TrySecrets(), for all caches at once. The failure names each cache that was refused.
void TryRedisSecrets(const cache::Registry& caches, Done done);

}  // namespace cistern::service

#endif  // CISTERN_SERVICE_RELOAD_REDIS_SECRETS_H_
