#include "cache/claims/scripts.h"

#include <array>
#include <utility>
#include <vector>

#include "cache/claims/claim_key.h"

namespace cistern::cache {
namespace {

constexpr std::string_view kTryClaim =
    "local value=redis.call('GET',KEYS[1]) if value then return value end "
    "local holder=redis.call('GET',KEYS[2]) if holder and holder~=ARGV[1] then return 0 end "
    "redis.call('SET',KEYS[2],ARGV[1],'PX',ARGV[2]) return 1";
// The value goes first: Redis checks `maxmemory` only until a script's first write.
constexpr std::string_view kEndClaim =
    "if redis.call('GET',KEYS[2])~=ARGV[1] then return 0 end "
    "local stored=ARGV[2] and redis.call('SET',KEYS[1],ARGV[2],'NX',unpack(ARGV,3)) "
    "redis.call('DEL',KEYS[2]) return stored and 1 or 0";

void RunClaimScript(const Grant& grant, std::shared_ptr<CallContext> call, std::string_view script,
                    std::string_view key, redis::Args values, ScriptCallback done) {
  struct Run {
    Run(std::shared_ptr<CallContext> call, std::string_view key)
        : batch(std::move(call)), key(key) {}

    redis::CommandBatch batch;
    const std::string key;
    redis::Allowance allowance;
  };
  const auto run = std::make_shared<Run>(std::move(call), key);
  run->allowance = RoomForValue(grant);
  run->batch.allowance = &run->allowance;

  const std::string claim_key = ClaimKeyOf(key);
  std::vector<std::string_view> args = {"EVAL", script, "2", key, claim_key};
  args.insert(args.end(), values.begin(), values.end());
  // Not kScript: a refusal of these comes before their first write, so they may be tried again.
  run->batch.Add(redis::Nature::kWrite, std::array<std::string_view, 1>{run->key}, args);
  grant.cache->Send({run, &run->batch},
                    [run, done = std::move(done)]() mutable { done(run->batch.commands.front()); });
}

}  // namespace

void TryClaim(const Grant& grant, std::shared_ptr<CallContext> call, std::string_view key,
              std::string_view token, std::int64_t milliseconds, ScriptCallback done) {
  const std::string ttl = std::to_string(milliseconds);
  RunClaimScript(grant, std::move(call), kTryClaim, key,
                 std::array<std::string_view, 2>{token, ttl}, std::move(done));
}

void EndClaim(const Grant& grant, std::shared_ptr<CallContext> call, std::string_view key,
              std::string_view token, const std::optional<Loaded>& loaded, ScriptCallback done) {
  std::vector<std::string_view> values = {token};
  std::string ttl;
  if (loaded) values.push_back(loaded->value);
  if (loaded && loaded->milliseconds) {
    ttl = std::to_string(*loaded->milliseconds);
    values.insert(values.end(), {"PX", ttl});
  }
  RunClaimScript(grant, std::move(call), kEndClaim, key, values, std::move(done));
}

}  // namespace cistern::cache
