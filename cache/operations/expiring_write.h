#ifndef CISTERN_CACHE_OPERATIONS_EXPIRING_WRITE_H_
#define CISTERN_CACHE_OPERATIONS_EXPIRING_WRITE_H_

#include <string_view>

#include "absl/container/inlined_vector.h"
#include "absl/status/status.h"
#include "cache/operations/coding.h"

namespace cistern::cache {

// A write to a hash or a sorted set: COMMAND KEY [OPTION] PAIR...
struct CollectionWrite {
  std::string_view command;
  std::string_view option;
  absl::InlinedVector<std::string_view, 8> pairs;
};

struct ExpiryChoice {
  bool persist = false;
  bool on_every_write = false;
};

// Adds one command that makes the write and sets the key's expiry with it: `to.ttl`, or none, or
// the cache's default. A write that fails leaves the expiry alone. The reply is the command's own,
// but that of HINCRBY may come as digits.
absl::Status AddExpiringWrite(const CollectionWrite& write, ExpiryChoice expiry, Encoder& to);

// With the choice that `request` makes.
absl::Status AddExpiringWrite(const CollectionWrite& write, const auto& request, Encoder& to) {
  return AddExpiringWrite(write, ExpiryChoice{request.persist(), request.refresh_ttl()}, to);
}

}  // namespace cistern::cache

#endif  // CISTERN_CACHE_OPERATIONS_EXPIRING_WRITE_H_
