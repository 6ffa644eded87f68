#ifndef CISTERN_REDIS_IO_DIAL_H_
#define CISTERN_REDIS_IO_DIAL_H_

#include <functional>
#include <memory>
#include <optional>
#include <string_view>

#include "absl/functional/any_invocable.h"
#include "absl/status/statusor.h"
#include "redis/io/loop.h"
#include "redis/io/resolver.h"
#include "redis/io/transport.h"
#include "redis/settings.h"
#include "tls/validity.h"

namespace cistern::redis {

struct DialRequest {
  Address address;
  std::optional<TlsSettings> tls;
  Duration timeout = kOff;  // For all the steps together.
  // If set, hears on the loop how each of "resolve", "connect" and "tls" ended.
  std::function<void(std::string_view step, const absl::Status&, std::string_view detail)> on_step;
  // If set, hears on the loop the dates of a server that is trusted, or would be but for them.
  std::function<void(const tls::Validity&)> on_certificate;
};

// Opens a transport that belongs to `loop`, trying each address of the host in turn. Calls `done`
// on that loop; a failure is REDIS_UNREACHABLE, with the step and the system's words.
void Dial(Loop& loop, Resolver& resolver, DialRequest request,
          absl::AnyInvocable<void(absl::StatusOr<std::unique_ptr<Transport>>)> done);

}  // namespace cistern::redis

#endif  // CISTERN_REDIS_IO_DIAL_H_
