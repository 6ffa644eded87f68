#ifndef CISTERN_POOL_FAILURE_H_
#define CISTERN_POOL_FAILURE_H_

#include <array>
#include <cstddef>
#include <optional>
#include <string_view>

#include "absl/status/status.h"

namespace cistern::pool {

// Why the pool itself, and not its factory, refused a borrow.
enum class Failure {
  kExhausted,       // ResourceExhausted: nothing came free within max_wait.
  kTooManyWaiters,  // ResourceExhausted: max_waiters_per_key.
  kSuspended,       // Unavailable: the key was not resumed within max_wait.
  kClosed,          // Unavailable: the pool is closed, or the key is not in it.
  kCancelled,       // Cancelled.
  kDeadline,        // DeadlineExceeded: the borrower's own deadline.
};

// Metric labels, in the order of the enum.
inline constexpr auto kFailureNames = std::to_array<std::string_view>(
    {"exhausted", "too_many_waiters", "suspended", "closed", "cancelled", "deadline"});
static_assert(kFailureNames.size() == static_cast<size_t>(Failure::kDeadline) + 1);

constexpr std::string_view Name(Failure failure) {
  return kFailureNames[static_cast<size_t>(failure)];
}

// A status that FailureOf() recognises.
absl::Status FailureStatus(Failure failure, std::string_view message);

// Empty if `status` is OK or came from a factory.
std::optional<Failure> FailureOf(const absl::Status& status);

}  // namespace cistern::pool

#endif  // CISTERN_POOL_FAILURE_H_
