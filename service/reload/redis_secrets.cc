#include "service/reload/redis_secrets.h"

#include <functional>
#include <utility>

#include "absl/strings/str_join.h"
#include "base/errors.h"
#include "base/join.h"
#include "redis/io/secret_file.h"
#include "service/config/load.h"

namespace cistern::service {

SecretHashes HashRedisSecrets(const Config& config) {
  SecretHashes hashes;
  for (const auto& [key, path] : RedisSecretFiles(config)) {
    hashes[key] =
        std::hash<std::string>()(redis::ReadTextFile(path, redis::kMaxPemFileBytes).value_or(""));
  }
  return hashes;
}

std::vector<std::string> DescribeChanges(const SecretHashes& before, const SecretHashes& after) {
  std::vector<std::string> lines;
  for (const auto& [key, hash] : after) {
    const auto earlier = before.find(key);
    if (earlier != before.end() && earlier->second != hash) lines.push_back(key + " changed");
  }
  return lines;
}

void TryRedisSecrets(const cache::Registry& caches, Done done) {
  const auto all = caches.All();
  const auto refusals = Join<std::vector<std::string>>(
      std::vector<std::string>(all.size()),
      [done = std::move(done)](std::vector<std::string> causes) mutable {
        std::erase(causes, "");
        done(causes.empty() ? absl::OkStatus()
                            : MakeError(Reason::kRedisAuthFailed, absl::StrJoin(causes, "; ")));
      });
  for (std::size_t i = 0; i < all.size(); ++i) {
    all[i]->client().TrySecrets(
        [refusals, i](const absl::Status& outcome) { (*refusals)[i] = MessageOf(outcome); });
  }
}

}  // namespace cistern::service
