#include "cache/claims/scripts.h"

#include <array>
#include <limits>
#include <utility>
#include <vector>

#include "base/errors.h"
#include "cache/claims/claim_key.h"

namespace cistern::cache {
namespace {

constexpr std::string_view kTryClaim =
    "local value=redis.call('GET',KEYS[1]) "
    "if value then return #value>tonumber(ARGV[3]) and -1 or value end "
    "local holder=redis.call('GET',KEYS[2]) if holder and holder~=ARGV[1] then return 0 end "
    "redis.call('SET',KEYS[2],ARGV[1],'PX',ARGV[2]) return 1";
// The value goes first: Redis checks `maxmemory` only until a script's first write.
constexpr std::string_view kEndClaim =
    "if redis.call('GET',KEYS[2])~=ARGV[1] then return 0 end "
    "local stored=ARGV[2] and redis.call('SET',KEYS[1],ARGV[2],'NX',unpack(ARGV,3)) "
    "redis.call('DEL',KEYS[2]) return stored and 1 or 0";

void RunClaimScript(const SendBatch& send, std::shared_ptr<CallContext> call,
                    std::string_view script, std::string_view key, redis::Args values,
                    absl::AnyInvocable<void(const redis::Command&)> done) {
  struct Run {
    explicit Run(std::shared_ptr<CallContext> call) : batch(std::move(call)) {}

    redis::CommandBatch batch;
    // The scripts bound their own replies. Without an allowance a reply would not be charged.
    redis::Allowance allowance = std::numeric_limits<std::int64_t>::max();
  };
  const auto run = std::make_shared<Run>(std::move(call));
  run->batch.allowance = &run->allowance;

  const std::string claim_key = ClaimKeyOf(key);
  std::vector<std::string_view> args = {"EVAL", script, "2", key, claim_key};
  args.insert(args.end(), values.begin(), values.end());
  // Not kScript: a refusal of these comes before their first write, so they may be tried again.
  run->batch.Add(redis::Nature::kWrite, redis::Args(&key, 1), args);
  send({run, &run->batch},
       [run, done = std::move(done)]() mutable { done(run->batch.commands.front()); });
}

absl::StatusOr<ClaimAnswer> ClaimAnswerOf(const redis::Command& command) {
  using Kind = ClaimAnswer::Kind;
  if (!command.status.ok()) {
    // That is how a write's reply is refused for want of memory. This script wrote nothing if it
    // gave a value, so its caller may try again.
    if (ReasonOf(command.status) != Reason::kTooLarge) return command.status;
    return MakeError(Reason::kOverloaded, MessageOf(command.status));
  }
  if (command.reply.is_bulk()) return ClaimAnswer{Kind::kValue, command.reply.text};
  if (command.reply.integer < 0) return ClaimAnswer{Kind::kValueTooLarge};
  return ClaimAnswer{command.reply.integer == 1 ? Kind::kClaimed : Kind::kHeldByAnother};
}

}  // namespace

void TryClaim(const SendBatch& send, std::shared_ptr<CallContext> call, std::string_view key,
              const ClaimRequest& request,
              absl::AnyInvocable<void(const absl::StatusOr<ClaimAnswer>&)> done) {
  const std::string ttl = std::to_string(request.milliseconds);
  const std::string largest = std::to_string(request.largest_value);
  RunClaimScript(send, std::move(call), kTryClaim, key,
                 std::array<std::string_view, 3>{request.token, ttl, largest},
                 [done = std::move(done)](const redis::Command& command) mutable {
                   done(ClaimAnswerOf(command));
                 });
}

void EndClaim(const SendBatch& send, std::shared_ptr<CallContext> call, std::string_view key,
              std::string_view token, const std::optional<Loaded>& loaded,
              absl::AnyInvocable<void(const absl::StatusOr<bool>& stored)> done) {
  std::vector<std::string_view> values = {token};
  std::string ttl;
  if (loaded) values.push_back(loaded->value);
  if (loaded && loaded->milliseconds) {
    ttl = std::to_string(*loaded->milliseconds);
    values.insert(values.end(), {"PX", ttl});
  }
  RunClaimScript(send, std::move(call), kEndClaim, key, values,
                 [done = std::move(done)](const redis::Command& command) mutable {
                   if (!command.status.ok()) return done(command.status);
                   done(command.reply.integer == 1);
                 });
}

}  // namespace cistern::cache
