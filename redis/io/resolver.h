#ifndef CISTERN_REDIS_IO_RESOLVER_H_
#define CISTERN_REDIS_IO_RESOLVER_H_

#include <memory>
#include <string>
#include <vector>

#include "absl/functional/any_invocable.h"
#include "absl/status/statusor.h"

namespace cistern::redis {

// Turns host names into IP addresses. Thread-safe.
class Resolver {
 public:
  using Callback = absl::AnyInvocable<void(absl::StatusOr<std::vector<std::string>>)>;

  virtual ~Resolver() = default;

  // Calls `done` at most once, on any thread. An error's message is the system's own words.
  virtual void Resolve(const std::string& host, Callback done) = 0;
};

// Asks getaddrinfo on a few threads of its own. Destroying it waits for look-ups under way.
std::unique_ptr<Resolver> MakeSystemResolver();

}  // namespace cistern::redis

#endif  // CISTERN_REDIS_IO_RESOLVER_H_
