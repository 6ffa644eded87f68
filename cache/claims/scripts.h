#ifndef CISTERN_CACHE_CLAIMS_SCRIPTS_H_
#define CISTERN_CACHE_CLAIMS_SCRIPTS_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "absl/functional/any_invocable.h"
#include "cache/cache.h"
#include "redis/protocol/command_batch.h"

namespace cistern::cache {

// The allowance for a value that is to go in a GetOrClaimResponse, less its tag and length.
inline std::int64_t RoomForValue(const Grant& grant) {
  return static_cast<std::int64_t>(grant.limits.max_message_size) - 6;
}

// The two atomic steps of a claim. Each copies its arguments.

using ScriptCallback = absl::AnyInvocable<void(redis::Command&)>;

// The reply is the key's value, or 1 if `token` now holds the claim, or 0 if another does. It
// may be repeated with the same token, which starts the claim's time afresh.
void TryClaim(const Grant& grant, std::shared_ptr<CallContext> call, std::string_view key,
              std::string_view token, std::int64_t milliseconds, ScriptCallback done);

struct Loaded {
  std::string_view value;
  std::optional<std::int64_t> milliseconds;  // Its TTL.
};

// Ends the claim if `token` holds it, and then stores `loaded`, if any, unless the key exists. The
// reply is 1 if it stored, and otherwise 0.
void EndClaim(const Grant& grant, std::shared_ptr<CallContext> call, std::string_view key,
              std::string_view token, const std::optional<Loaded>& loaded, ScriptCallback done);

}  // namespace cistern::cache

#endif  // CISTERN_CACHE_CLAIMS_SCRIPTS_H_
