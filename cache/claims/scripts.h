#ifndef CISTERN_CACHE_CLAIMS_SCRIPTS_H_
#define CISTERN_CACHE_CLAIMS_SCRIPTS_H_

// The two atomic steps of a claim. For each, `key` must live until `done` runs, which it does
// once, on any thread, perhaps inline. The other arguments are copied.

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

// Calls Cache::Send(), and keeps that cache alive. Thread-safe.
using SendBatch = std::function<void(std::shared_ptr<redis::CommandBatch>, redis::Task done)>;

struct ClaimRequest {
  std::string_view token;
  std::int64_t milliseconds = 0;   // How long the claim is to last.
  std::int64_t largest_value = 0;  // A larger value stays in Redis.
};

struct ClaimAnswer {
  enum class Kind { kValue, kValueTooLarge, kClaimed, kHeldByAnother };

  Kind kind;
  std::string_view value;  // Valid until `done` returns.
};

// Takes the claim on `key`, unless the key has a value or another token holds the claim. It may be
// repeated with the same token, which starts the claim's time afresh. The value is charged to
// `call`, and gives OVERLOADED if it does not fit.
void TryClaim(const SendBatch& send, std::shared_ptr<CallContext> call, std::string_view key,
              const ClaimRequest& request,
              absl::AnyInvocable<void(const absl::StatusOr<ClaimAnswer>&)> done);

struct Loaded {
  std::string_view value;
  std::optional<std::int64_t> milliseconds;  // Its TTL.
};

// Ends the claim if `token` holds it, and then stores `loaded`, if any, unless the key exists.
// The command holds the key twice.
void EndClaim(const SendBatch& send, std::shared_ptr<CallContext> call, std::string_view key,
              std::string_view token, const std::optional<Loaded>& loaded,
              absl::AnyInvocable<void(const absl::StatusOr<bool>& stored)> done);

}  // namespace cistern::cache

#endif  // CISTERN_CACHE_CLAIMS_SCRIPTS_H_
