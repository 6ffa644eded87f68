#ifndef CISTERN_BASE_ERRORS_H_
#define CISTERN_BASE_ERRORS_H_

#include <cstddef>
#include <string>
#include <string_view>

#include "absl/status/status.h"

namespace cistern {

// Why a call failed, as callers read it in the trailer `cistern-reason`.
enum class Reason {
  kInvalidRequest,
  kUnknownCache,
  kUnauthenticated,
  kNotAllowed,
  kTooLarge,
  kOverloaded,
  kPoolExhausted,
  kRedisOutOfMemory,
  kRedisUnreachable,
  kRedisAuthFailed,
  kRedisNotReady,
  kPoolSuspended,
  kShuttingDown,
  kRedisError,
  kTimeout,
  kOutcomeUnknown,
  kLeaseRevoked,
};
inline constexpr std::size_t kReasonCount = static_cast<std::size_t>(Reason::kLeaseRevoked) + 1;

// "INVALID_REQUEST", and so on.
std::string_view Name(Reason reason);

// A status with the reason's gRPC code. `redis_word` is the first word of Redis's error, if any.
absl::Status MakeError(Reason reason, std::string_view message, std::string_view redis_word = {});

// REQUIRES: !status.ok(). A status that MakeError did not make counts as kRedisError.
Reason ReasonOf(const absl::Status& status);
std::string RedisWordOf(const absl::Status& status);
std::string_view MessageOf(const absl::Status& status);

// `status`, with "context: " in front of its message.
absl::Status Annotate(const absl::Status& status, std::string_view context);

// Outside text made fit for a message: printable ASCII, with the rest escaped, and cut at `limit`.
std::string Printable(std::string_view text, std::size_t limit = 64);

}  // namespace cistern

#endif  // CISTERN_BASE_ERRORS_H_
