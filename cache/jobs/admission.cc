#include "cache/jobs/admission.h"

#include <spdlog/fmt/fmt.h>

#include <optional>
#include <string_view>
#include <utility>

#include "base/errors.h"
#include "cache/wire/results.h"
#include "redis/io/answer.h"

namespace cistern::cache {
namespace {

constexpr std::size_t kBytesPerField = 64;
// For a key or an operation: its messages, its Command and a small reply.
constexpr std::size_t kBytesPerItem = 384 + redis::kPrepaidReplyBytes;
constexpr std::size_t kPrepaidKeyCopyBytes = 128;  // Part of those.

constexpr std::size_t kLargestInvitedRequest = std::size_t{256} << 10;
// How far the invited requests of all streams together may pass a cache's share.
constexpr std::size_t kInvitedOverdraft = std::size_t{8} << 20;

absl::Status CheckItemCount(const Grant& grant, std::string_view field, std::size_t count) {
  if (std::cmp_less_equal(count, grant.limits.max_batch_operations)) return absl::OkStatus();
  return MakeError(
      Reason::kTooLarge,
      fmt::format("cache {}: {} has {} items, and limits.max_batch_operations is {}",
                  grant.cache->name(), field, count, grant.limits.max_batch_operations));
}

absl::Status CheckRoomForResults(const Grant& grant, std::size_t count) {
  const std::size_t most = MostResults(grant.limits.max_message_size);
  if (count <= most) return absl::OkStatus();
  return MakeError(Reason::kTooLarge,
                   fmt::format("cache {}: operations has {} items, and limits.max_message_size "
                               "has room for the results of {}",
                               grant.cache->name(), count, most));
}

absl::Status NoRoom(const Grant& grant) {
  return MakeError(Reason::kOverloaded,
                   fmt::format("cache {}: calls under way hold too much memory; its share of "
                               "limits.max_pending_bytes is at most {} bytes",
                               grant.cache->name(), grant.cache->account().limit()));
}

absl::Status ChargeForRequest(const Grant& grant, CallContext& call, const Demand& demand) {
  const std::size_t bytes = kBytesPerCall + 2 * demand.bytes + demand.fields * kBytesPerField;
  const bool may_overdraw = demand.invited && demand.bytes <= kLargestInvitedRequest;
  Account& account = *call.account;
  std::optional<Charge> charge = account.TryCharge(bytes, may_overdraw ? kInvitedOverdraft : 0);
  if (!charge) return NoRoom(grant);
  // Not refused, so that a batch within max_batch_operations can run under a small budget.
  charge->Absorb(account.ChargeAnyway((demand.keys + demand.operations) * kBytesPerItem));
  call.Keep(*std::move(charge));
  return absl::OkStatus();
}

}  // namespace

absl::Status Admit(const Job& job, const Demand& demand) {
  const Grant& grant = *job.grant;
  if (grant.access == Access::kNone) {
    return MakeError(Reason::kNotAllowed, fmt::format("cache {}: client {} has no access",
                                                      grant.cache->name(), grant.client.name()));
  }
  absl::Status status = CheckItemCount(grant, "keys", demand.keys);
  status.Update(CheckItemCount(grant, "operations", demand.operations));
  status.Update(CheckRoomForResults(grant, demand.operations));
  return status.ok() ? ChargeForRequest(grant, *job.call, demand) : status;
}

absl::Status ChargeForKeyCopies(const Grant& grant, CallContext& call, std::string_view key,
                                std::size_t copies) {
  const std::size_t bytes = key.size() * copies;
  if (bytes <= kPrepaidKeyCopyBytes) return absl::OkStatus();
  std::optional<Charge> charge = call.TryCharge(bytes);
  if (!charge) return NoRoom(grant);
  call.Keep(*std::move(charge));
  return absl::OkStatus();
}

}  // namespace cistern::cache
