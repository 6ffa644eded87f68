// The operations that let one caller load a value for all.

#include <cstdint>
#include <optional>

#include "base/errors.h"
#include "cache/claims/scripts.h"
#include "cache/operations/checks.h"
#include "cache/operations/row.h"
#include "cache/operations/ttl.h"

namespace cistern::cache {
namespace {

constexpr std::int64_t kDefaultFailureMilliseconds = 1000;
constexpr std::int64_t kMostFailureMilliseconds = 60'000;

absl::Status CheckAndPayForClaim(std::string_view claim, const Encoder& to) {
  if (!MayBeClaim(claim)) return to.Refuse("claim must be what GetOrClaim gave");
  return ChargeForCopies(to.grant, *to.batch.call, kClaimCommandBytes);
}

absl::Status EncodeFailedLoad(const v1::FillRequest& fill, const Encoder& to) {
  const auto milliseconds = fill.has_retry_after()
                                ? ToMilliseconds(fill.retry_after(), "retry_after")
                                : kDefaultFailureMilliseconds;
  if (!milliseconds.ok()) return to.Refuse(MessageOf(milliseconds.status()));
  if (*milliseconds > kMostFailureMilliseconds)
    return to.Refuse("retry_after must be at most a minute");
  AddFailure(to.key, fill.claim(), fill.failure(), *milliseconds, to.batch);
  return absl::OkStatus();
}

absl::Status EncodeFill(const v1::FillRequest& fill, Encoder& to) {
  if (fill.has_ttl() && fill.persist()) return to.Refuse("set at most one of ttl and persist");
  if (fill.has_value() && fill.has_failure())
    return to.Refuse("set at most one of value and failure");
  if (fill.has_retry_after() && !fill.has_failure()) return to.Refuse("retry_after needs failure");
  if (absl::Status checked = CheckAndPayForClaim(fill.claim(), to); !checked.ok()) return checked;
  if (fill.has_failure()) return EncodeFailedLoad(fill, to);
  if (!fill.has_value()) {
    AddRelease(to.key, fill.claim(), to.batch);
    return absl::OkStatus();
  }
  const Settings& settings = *to.grant.settings;
  std::optional<std::int64_t> milliseconds;
  if (fill.has_ttl()) {
    milliseconds = Jitter(*ToMilliseconds(fill.ttl(), "ttl"), settings);
  } else if (!fill.persist()) {
    milliseconds = DefaultMilliseconds(settings);
  }
  AddFill(to.key, fill.claim(), fill.value(), milliseconds, to.batch);
  return absl::OkStatus();
}

absl::Status DecodeFill(const Replies& replies, v1::FillResponse& response) {
  replies.grant.cache->claims().Wake(static_cast<const v1::FillRequest&>(replies.request).key());
  response.set_stored(replies.last.integer == 1);
  return replies.Check(replies.last.is_integer());
}

absl::Status EncodeExtendClaim(const v1::ExtendClaimRequest& extend, Encoder& to) {
  const auto milliseconds = ClaimMillisecondsOf(extend);
  if (!milliseconds.ok()) return to.Refuse(MessageOf(milliseconds.status()));
  absl::Status checked = CheckAndPayForClaim(extend.claim(), to);
  if (checked.ok()) AddExtension(to.key, extend.claim(), *milliseconds, to.batch);
  return checked;
}

absl::Status DecodeExtendClaim(const Replies& replies, v1::ExtendClaimResponse& response) {
  response.set_extended(replies.last.integer == 1);
  return replies.Check(replies.last.is_integer());
}

}  // namespace

OperationRows ClaimRows() {
  using In = v1::Operation;
  // It may write a claim, but to its key it is a read.
  constexpr OperationRow::Traits kClaims{.access = Access::kWrite,
                                         .nature = redis::Nature::kRead,
                                         .never_atomic = true,
                                         .claims = true};
  constexpr OperationRow::Traits kUsesClaim{
      .access = Access::kWrite, .nature = redis::Nature::kWrite, .never_atomic = true};
  return {
      Row("GetOrClaim", &In::get_or_claim, kClaims),
      Row("Fill", &In::fill, kUsesClaim, EncodeFill, DecodeFill),
      Row("ExtendClaim", &In::extend_claim, kUsesClaim, EncodeExtendClaim, DecodeExtendClaim),
  };
}

}  // namespace cistern::cache
