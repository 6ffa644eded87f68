#ifndef CISTERN_CACHE_OPERATIONS_TTL_H_
#define CISTERN_CACHE_OPERATIONS_TTL_H_

#include <cstdint>
#include <optional>
#include <string_view>

#include "absl/status/statusor.h"
#include "cache/settings.h"
#include "google/protobuf/duration.pb.h"

namespace cistern::cache {

// Rounded up. INVALID_REQUEST, naming `field`, unless it is well formed and positive: Redis would
// take zero as an order to delete.
absl::StatusOr<std::int64_t> ToMilliseconds(const google::protobuf::Duration& ttl,
                                            std::string_view field);

// The field claim_ttl of `request`, or its default.
absl::StatusOr<std::int64_t> ClaimMillisecondsOf(const auto& request) {
  constexpr std::int64_t kDefault = 10'000;
  return request.has_claim_ttl() ? ToMilliseconds(request.claim_ttl(), "claim_ttl") : kDefault;
}

// `milliseconds`, shortened at random by up to the cache's ttl_jitter. At least 1.
std::int64_t Jitter(std::int64_t milliseconds, const Settings& settings);

// The cache's default_ttl with its jitter; empty if it has none.
std::optional<std::int64_t> DefaultMilliseconds(const Settings& settings);

}  // namespace cistern::cache

#endif  // CISTERN_CACHE_OPERATIONS_TTL_H_
