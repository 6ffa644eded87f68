#ifndef CISTERN_CLIENTS_CPP_INCLUDE_CISTERN_CLIENT_VALUES_H_
#define CISTERN_CLIENTS_CPP_INCLUDE_CISTERN_CLIENT_VALUES_H_

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace cistern::client {

using Strings = std::vector<std::string>;
using Value = std::optional<std::string>;  // Empty for a miss.
using Entries = std::map<std::string, std::string>;

// The TTL of a key that does not expire.
inline constexpr auto kNever = std::chrono::nanoseconds::max();

// What Redis answered. An error is a reply only inside an array.
struct Reply {
  enum class Kind { kNil, kInteger, kBulk, kStatus, kError, kArray };

  Kind kind = Kind::kNil;
  std::int64_t integer = 0;
  std::string text;
  std::vector<Reply> items;
};

struct ScoredMember {
  std::string member;
  double score = 0;
};

struct Rank {
  std::int64_t rank = 0;  // From 0.
  double score = 0;
};

// `encode` gives nothing for "no such thing" if it cannot say that, and nothing is stored.
template <typename T>
struct Codec {
  std::function<Value(const T&)> encode;
  std::function<absl::StatusOr<T>(const Value&)> decode;
};

}  // namespace cistern::client

#endif  // CISTERN_CLIENTS_CPP_INCLUDE_CISTERN_CLIENT_VALUES_H_
