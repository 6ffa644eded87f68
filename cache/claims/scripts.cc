#include "cache/claims/scripts.h"

#include <spdlog/fmt/fmt.h>

#include <initializer_list>
#include <limits>
#include <random>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "base/errors.h"
#include "cache/claims/claim_key.h"

namespace cistern::cache {
namespace {

constexpr std::string_view kFailedLoadPrefix = "failed:";
constexpr std::size_t kLongestLoadFailure = 1024;

// These have the key, and then its claim's key.
constexpr std::string_view kTryClaim =
    "local value=redis.call('GET',KEYS[1]) "
    "if value then return #value>tonumber(ARGV[3]) and -1 or value end "
    "local holder=redis.call('GET',KEYS[2]) "
    "if holder and holder~=ARGV[1] then return holder:find('^failed:') and {holder:sub(8)} or 0 "
    "end "
    "redis.call('SET',KEYS[2],ARGV[1],'PX',ARGV[2]) return 1";
constexpr std::string_view kTryRefresh =
    "local left=redis.call('PTTL',KEYS[1]) "
    "if left<0 or left>=tonumber(ARGV[3]) or redis.call('GET',KEYS[2]) then return false end "
    "local now=redis.call('TIME') "
    "local claim=string.format('%s:%s:%d',ARGV[1],redis.sha1hex(redis.call('GET',KEYS[1])),"
    "now[1]*1000+now[2]/1000+left) "
    "redis.call('SET',KEYS[2],claim,'PX',ARGV[2]) return claim";
// In both, the value goes first: Redis checks `maxmemory` only until a script's first write.
constexpr std::string_view kFillAbsent =
    "if redis.call('GET',KEYS[2])~=ARGV[1] then return 0 end "
    "local stored=redis.call('SET',KEYS[1],ARGV[2],'NX',unpack(ARGV,3)) "
    "redis.call('DEL',KEYS[2]) return stored and 1 or 0";
constexpr std::string_view kFillRefreshed =
    "if redis.call('GET',KEYS[2])~=ARGV[1] then return 0 end "
    "local digest,expiry=ARGV[1]:match(':(%x+):(%d+)$') "
    "local value,now=redis.pcall('GET',KEYS[1]),redis.call('TIME') "
    "local same=type(value)=='string' and redis.sha1hex(value)==digest "
    "local stored=(same or not value and now[1]*1000+now[2]/1000>=tonumber(expiry)) "
    "and redis.call('SET',KEYS[1],unpack(ARGV,2)) "
    "redis.call('DEL',KEYS[2]) return stored and 1 or 0";

// These have the claim's key alone, so they also run while its slot migrates.
constexpr std::string_view kFailLoad =
    "if redis.call('GET',KEYS[1])==ARGV[1] then redis.call('SET',KEYS[1],ARGV[2],'PX',ARGV[3]) end "
    "return 0";
constexpr std::string_view kReleaseClaim =
    "local holder=redis.call('GET',KEYS[1]) "
    "if holder==ARGV[1] or holder and holder:match('^(%x+):')==ARGV[1] then "
    "redis.call('DEL',KEYS[1]) end return 0";
constexpr std::string_view kExtendClaim =
    "if redis.call('GET',KEYS[1])~=ARGV[1] then return 0 end "
    "return redis.call('PEXPIRE',KEYS[1],ARGV[2])";

enum class Touches { kClaim, kClaimAndReadsKey, kClaimAndKey };

void AddClaimScript(std::string_view script, Touches touches, std::string_view key,
                    std::initializer_list<std::string_view> values, redis::CommandBatch& batch) {
  const std::string claim_key = ClaimKeyOf(key);
  absl::InlinedVector<std::string_view, 10> args = {"EVAL", script, "1", claim_key};
  if (touches != Touches::kClaim) args = {"EVAL", script, "2", key, claim_key};
  args.insert(args.end(), values);
  // Not kScript: a refusal of these comes before their first write, so they may be tried again.
  // Filed under `key`, whose slot the claim shares, so that they keep their order with its writes.
  batch.Add(redis::Nature::kWrite, redis::Args(&key, 1), args);
  batch.commands.back().keeps_values = touches != Touches::kClaimAndKey;
}

}  // namespace

std::string NewClaimToken() {
  thread_local std::random_device random;
  return fmt::format("{:08x}{:08x}{:08x}{:08x}", random(), random(), random(), random());
}

bool MayBeClaim(std::string_view text) {
  return !text.empty() && !text.starts_with(kFailedLoadPrefix);
}

absl::Status ClaimAnswer::Failure() const {
  if (kind == Kind::kValueTooLarge) {
    return MakeError(Reason::kTooLarge, "the value does not fit in limits.max_message_size");
  }
  if (kind != Kind::kLoadFailed) return absl::OkStatus();
  return MakeError(Reason::kLoadFailed,
                   "another caller's load failed: " + Printable(text, kLongestLoadFailure));
}

void AddTryClaim(std::string_view key, const ClaimRequest& request, redis::CommandBatch& batch) {
  // A near cache that says the key is absent may be behind, and this makes it forget that.
  AddClaimScript(
      kTryClaim, Touches::kClaimAndKey, key,
      {request.token, std::to_string(request.milliseconds), std::to_string(request.largest_value)},
      batch);
}

absl::StatusOr<ClaimAnswer> ClaimAnswerOf(const redis::Command& try_claim) {
  using Kind = ClaimAnswer::Kind;
  const redis::Reply& reply = try_claim.reply;
  if (!try_claim.status.ok()) {
    // That is how a write's reply is refused for want of memory. This script wrote nothing if it
    // gave a value, so its caller may try again.
    if (ReasonOf(try_claim.status) != Reason::kTooLarge) return try_claim.status;
    return MakeError(Reason::kOverloaded, MessageOf(try_claim.status));
  }
  if (reply.is_bulk()) return ClaimAnswer{Kind::kValue, reply.text};
  if (!reply.items.empty()) return ClaimAnswer{Kind::kLoadFailed, reply.items.front().text};
  if (reply.integer < 0) return ClaimAnswer{Kind::kValueTooLarge};
  return ClaimAnswer{reply.integer == 1 ? Kind::kClaimed : Kind::kHeldByAnother};
}

void AddTryRefresh(std::string_view key, std::string_view token, std::int64_t claim_milliseconds,
                   std::int64_t before_milliseconds, redis::CommandBatch& batch) {
  AddClaimScript(kTryRefresh, Touches::kClaimAndReadsKey, key,
                 {token, std::to_string(claim_milliseconds), std::to_string(before_milliseconds)},
                 batch);
}

void AddFill(std::string_view key, std::string_view claim, std::string_view value,
             std::optional<std::int64_t> milliseconds, redis::CommandBatch& batch) {
  const auto script = claim.find(':') == std::string_view::npos ? kFillAbsent : kFillRefreshed;
  if (!milliseconds)
    return AddClaimScript(script, Touches::kClaimAndKey, key, {claim, value}, batch);
  AddClaimScript(script, Touches::kClaimAndKey, key,
                 {claim, value, "PX", std::to_string(*milliseconds)}, batch);
}

void AddFailure(std::string_view key, std::string_view claim, std::string_view text,
                std::int64_t milliseconds, redis::CommandBatch& batch) {
  const std::string mark =
      fmt::format("{}{}", kFailedLoadPrefix, text.substr(0, kLongestLoadFailure));
  AddClaimScript(kFailLoad, Touches::kClaim, key, {claim, mark, std::to_string(milliseconds)},
                 batch);
}

void AddRelease(std::string_view key, std::string_view claim, redis::CommandBatch& batch) {
  AddClaimScript(kReleaseClaim, Touches::kClaim, key, {claim}, batch);
}

void AddExtension(std::string_view key, std::string_view claim, std::int64_t milliseconds,
                  redis::CommandBatch& batch) {
  AddClaimScript(kExtendClaim, Touches::kClaim, key, {claim, std::to_string(milliseconds)}, batch);
}

std::shared_ptr<redis::CommandBatch> NewClaimBatch(std::shared_ptr<CallContext> call) {
  struct Unbounded {
    explicit Unbounded(std::shared_ptr<CallContext> call) : batch(std::move(call)) {}

    redis::CommandBatch batch;
    // Without an allowance, a reply would have a limit of its own.
    redis::Allowance allowance = std::numeric_limits<std::int64_t>::max();
  };
  const auto owner = std::make_shared<Unbounded>(std::move(call));
  owner->batch.allowance = &owner->allowance;
  return {owner, &owner->batch};
}

void ReleaseUnwantedClaim(const SendBatch& send, std::string_view key, std::string_view token,
                          redis::Task done) {
  auto kept_key = std::make_unique<const std::string>(key);
  const auto batch = NewClaimBatch(std::make_shared<CallContext>());
  AddRelease(*kept_key, token, *batch);
  send(batch, [kept_key = std::move(kept_key), done = std::move(done)]() mutable {
    if (done) done();
  });
}

}  // namespace cistern::cache
