#include "cache/operations/checks.h"

#include <spdlog/fmt/fmt.h>

#include "base/errors.h"
#include "redis/protocol/server_error.h"

namespace cistern::cache {

absl::Status Invalid(const Grant& grant, std::string_view problem) {
  return MakeError(Reason::kInvalidRequest,
                   fmt::format("cache {}: {}", grant.cache->name(), problem));
}

absl::Status CheckSameCache(const Grant& grant, std::string_view named) {
  if (named.empty() || named == grant.cache->name()) return absl::OkStatus();
  return Invalid(grant, fmt::format("the field cache must be empty or the batch's, not '{}'",
                                    Printable(named)));
}

absl::Status InnerError(const Grant& grant, const redis::Reply& error) {
  return Annotate(redis::FromInnerError(error.text), "cache " + grant.cache->name());
}

absl::Status UnexpectedReply(const Grant& grant) {
  return MakeError(
      Reason::kRedisError,
      fmt::format("cache {}: Redis gave a reply of an unexpected type", grant.cache->name()));
}

absl::Status ReplyTooLarge(const Grant& grant) {
  return MakeError(Reason::kTooLarge,
                   fmt::format("cache {}: the command ran, but its reply does not fit in "
                               "limits.max_message_size",
                               grant.cache->name()));
}

}  // namespace cistern::cache
