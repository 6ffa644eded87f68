#ifndef CISTERN_REDIS_PROTOCOL_SERVER_ERROR_H_
#define CISTERN_REDIS_PROTOCOL_SERVER_ERROR_H_

#include <cstdint>
#include <optional>
#include <string_view>

#include "absl/status/status.h"
#include "base/address.h"

namespace cistern::redis {

// Redis gives its errors only as text. This file alone reads that, and turns it into typed facts.

// "WRONGTYPE" of "WRONGTYPE Operation against ..."; empty if the error starts with no such word.
// For a command that failed in a script it is that command's word, on every version of Redis.
std::string_view FirstWord(std::string_view error);

// The failure that an error reply stands for, in Redis's words less any echo of the arguments.
// REQUIRES: the error is Redis's own verdict on a command, so that UNAVAILABLE is true of it.
absl::Status FromServerError(std::string_view error);

// The same for an error from inside a script or EXEC's array, where earlier writes stand.
absl::Status FromInnerError(std::string_view error);

struct Redirect {
  bool ask = false;  // Otherwise MOVED.
  std::uint16_t slot = 0;
  Address address;  // An empty host means that of the node that answered.
};

// Empty unless `error` is a well-formed MOVED or ASK that names an endpoint.
std::optional<Redirect> ParseRedirect(std::string_view error);

}  // namespace cistern::redis

#endif  // CISTERN_REDIS_PROTOCOL_SERVER_ERROR_H_
