#ifndef CISTERN_REDIS_IO_DIAL_H_
#define CISTERN_REDIS_IO_DIAL_H_

#include <functional>
#include <memory>
#include <optional>
#include <string_view>

#include "absl/status/statusor.h"
#include "redis/io/async.h"
#include "redis/io/loop.h"
#include "redis/io/resolver.h"
#include "redis/io/transport.h"
#include "redis/io/workers.h"
#include "redis/settings.h"
#include "tls/validity.h"

namespace cistern::redis {

struct DialRequest {
  Address address;
  std::optional<TlsSettings> tls;
  Duration timeout = kOff;  // For all the phases together.
  // If set, hears how each of the phases "resolve", "connect" and "tls" ended.
  std::function<void(std::string_view phase, const absl::Status&, std::string_view detail)>
      on_phase;
  // If set, hears the dates of a server that is trusted, or would be but for them.
  std::function<void(const tls::Validity&)> on_certificate;
};

// Opens a transport that belongs to `loop`, which is the caller's, trying each address of the host
// in turn. A failure is REDIS_UNREACHABLE, with the phase and the system's words.
Async<absl::StatusOr<std::unique_ptr<Transport>>> Dial(Loop& loop, Resolver& resolver,
                                                       Workers& workers, DialRequest request);

}  // namespace cistern::redis

#endif  // CISTERN_REDIS_IO_DIAL_H_
