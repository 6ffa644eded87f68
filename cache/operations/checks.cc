#include "cache/operations/checks.h"

#include <spdlog/fmt/fmt.h>

#include <utility>

#include "base/errors.h"
#include "cache/value.h"
#include "redis/io/answer.h"
#include "redis/protocol/server_error.h"

namespace cistern::cache {
namespace {

// Its messages, its Command and a small reply.
constexpr std::size_t kBytesPerItem = 384 + redis::kPrepaidReplyBytes;

}  // namespace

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

absl::Status AdmitItems(const Grant& grant, CallContext& call, std::size_t count,
                        std::string_view field) {
  if (std::cmp_greater(count, grant.limits.max_batch_operations)) {
    return MakeError(
        Reason::kTooLarge,
        fmt::format("cache {}: {} has {} items, and limits.max_batch_operations is {}",
                    grant.cache->name(), field, count, grant.limits.max_batch_operations));
  }
  if (call.account != nullptr) call.Keep(call.account->ChargeAnyway(count * kBytesPerItem));
  return absl::OkStatus();
}

absl::Status AdmitValue(const Grant& grant, CallContext& call, redis::Allowance& allowance,
                        std::size_t bytes) {
  const absl::Status paid = PayForValue(call, allowance, bytes);
  return paid.ok() ? paid : Annotate(paid, "cache " + grant.cache->name());
}

}  // namespace cistern::cache
