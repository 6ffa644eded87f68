#ifndef CISTERN_CACHE_CLAIMS_SCRIPTS_H_
#define CISTERN_CACHE_CLAIMS_SCRIPTS_H_

// The atomic steps of a claim. A claim's key holds one of:
//   TOKEN                  the claim on an absent key, as every release reads it;
//   TOKEN:DIGEST:EXPIRY    a claim to refresh, with the SHA-1 and the expiry of the value then;
//   failed:TEXT            a failed load. To an earlier release it is another caller's claim.
//
// Each Add function adds one command to a batch, outside any transaction. `key` must outlive the
// batch's run, and the other arguments are copied.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "absl/functional/any_invocable.h"
#include "absl/status/statusor.h"
#include "base/call_context.h"
#include "redis/io/loop.h"
#include "redis/protocol/command_batch.h"

namespace cistern::cache {

// No command below takes more, beside its key twice and what its caller sent.
inline constexpr std::size_t kClaimCommandBytes = 640;

std::string NewClaimToken();
// Whether a caller may have been given this text as a claim.
bool MayBeClaim(std::string_view text);

struct ClaimRequest {
  std::string_view token;
  std::int64_t milliseconds = 0;   // How long the claim is to last.
  std::int64_t largest_value = 0;  // A larger value stays in Redis.
};

struct ClaimAnswer {
  enum class Kind { kValue, kValueTooLarge, kClaimed, kHeldByAnother, kLoadFailed };

  // TOO_LARGE or LOAD_FAILED for those two kinds, and otherwise OK.
  absl::Status Failure() const;

  Kind kind;
  std::string_view text;  // The value, or why the load failed. It is part of the command's reply.
};

// Takes the claim on `key`, unless the key has a value or its claim's key holds something else. It
// may be repeated with the same token, which starts the claim's time afresh.
void AddTryClaim(std::string_view key, const ClaimRequest& request, redis::CommandBatch& batch);
// OVERLOADED if the value did not fit in the budget.
absl::StatusOr<ClaimAnswer> ClaimAnswerOf(const redis::Command& try_claim);

// Takes a claim to refresh, if the key expires within `before_milliseconds` and its claim's key is
// empty. The reply is that claim, or nil.
void AddTryRefresh(std::string_view key, std::string_view token, std::int64_t claim_milliseconds,
                   std::int64_t before_milliseconds, redis::CommandBatch& batch);

// The next four do nothing unless the claim stands, and answer 1 or 0.

// Ends the claim, and stores `value` unless the key has changed since. Says whether it stored.
void AddFill(std::string_view key, std::string_view claim, std::string_view value,
             std::optional<std::int64_t> milliseconds, redis::CommandBatch& batch);
// Puts the failure in the claim's place for `milliseconds`. Always answers 0.
void AddFailure(std::string_view key, std::string_view claim, std::string_view text,
                std::int64_t milliseconds, redis::CommandBatch& batch);
// Ends the claim. A token also stands for the refresh claim that was made of it. Always answers 0.
void AddRelease(std::string_view key, std::string_view claim, redis::CommandBatch& batch);
// Says whether the claim now lasts for `milliseconds`.
void AddExtension(std::string_view key, std::string_view claim, std::int64_t milliseconds,
                  redis::CommandBatch& batch);

// Calls Cache::Send(), and keeps that cache alive. Thread-safe.
using SendBatch = std::function<void(std::shared_ptr<redis::CommandBatch>, redis::Task done)>;

// A batch for commands that bound their own replies. Those are charged to `call`.
std::shared_ptr<redis::CommandBatch> NewClaimBatch(std::shared_ptr<CallContext> call);

// Sends AddRelease() for a claim that no caller will get. Copies its arguments. `done` may be null.
void ReleaseUnwantedClaim(const SendBatch& send, std::string_view key, std::string_view token,
                          redis::Task done = nullptr);

}  // namespace cistern::cache

#endif  // CISTERN_CACHE_CLAIMS_SCRIPTS_H_
