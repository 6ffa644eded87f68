#ifndef CISTERN_CLIENTS_CPP_INCLUDE_CISTERN_CLIENT_ERROR_H_
#define CISTERN_CLIENTS_CPP_INCLUDE_CISTERN_CLIENT_ERROR_H_

#include <chrono>
#include <string>

#include "absl/status/status.h"

namespace cistern::client {

// What a failed call's status says. Branch on `reason`, and never repeat a write that
// `may_have_applied`.
struct Error {
  std::string reason;  // Such as TIMEOUT or POOL_EXHAUSTED.
  std::string message;
  std::string redis_error;  // The first word of Redis's own error, if it gave one.
  bool may_have_applied = false;
  std::chrono::nanoseconds retry_after{};
};

// The reason is empty for a status that this library did not make, such as a loader's.
Error ErrorOf(const absl::Status& status);

}  // namespace cistern::client

#endif  // CISTERN_CLIENTS_CPP_INCLUDE_CISTERN_CLIENT_ERROR_H_
