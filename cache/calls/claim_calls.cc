#include "cache/calls/claim_calls.h"

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <utility>

#include "absl/status/statusor.h"
#include "base/errors.h"
#include "cache/calls/key_reader.h"
#include "cache/claims/claim_queue.h"
#include "cache/claims/scripts.h"
#include "cache/jobs/admission.h"
#include "cache/operations/checks.h"
#include "cache/operations/ttl.h"

namespace cistern::cache {
namespace {

constexpr std::int64_t kDefaultClaimMilliseconds = 10'000;

// The allowance for a value that is to go in a GetOrClaimResponse, less its tag and length.
std::int64_t RoomForValue(const Grant& grant) {
  return static_cast<std::int64_t>(grant.limits.max_message_size) - 6;
}

SendBatch SenderOf(const Grant& grant) { return std::bind_front(&Cache::Send, grant.cache); }

absl::Status CheckClaimCall(const Grant& grant, std::string_view rpc, std::string_view key) {
  absl::Status status = grant.Require(Access::kWrite, rpc);
  if (key.empty()) status.Update(Invalid(grant, "key must not be empty"));
  return status;
}

absl::StatusOr<std::optional<Loaded>> LoadedOf(const Grant& grant, const v1::FillRequest& request) {
  if (absl::Status status = CheckClaimCall(grant, "Fill", request.key()); !status.ok()) {
    return status;
  }
  if (request.claim().empty()) return Invalid(grant, "claim must be what GetOrClaim gave");
  Loaded loaded{request.value(), DefaultMilliseconds(*grant.settings)};
  if (request.has_ttl()) {
    const auto milliseconds = ToMilliseconds(request.ttl(), "ttl");
    if (!milliseconds.ok()) return Invalid(grant, MessageOf(milliseconds.status()));
    loaded.milliseconds = Jitter(*milliseconds, *grant.settings);
  }
  return request.has_value() ? std::optional(loaded) : std::nullopt;
}

}  // namespace

void GetOrClaim(Job& job, const v1::GetOrClaimRequest& request, v1::GetOrClaimResponse& response,
                Done done) {
  const Grant& grant = *job.grant;
  if (absl::Status status = CheckClaimCall(grant, "GetOrClaim", request.key()); !status.ok()) {
    return done(status);
  }
  const auto milliseconds = request.has_claim_ttl()
                                ? ToMilliseconds(request.claim_ttl(), "claim_ttl")
                                : kDefaultClaimMilliseconds;
  if (!milliseconds.ok()) return done(Invalid(grant, MessageOf(milliseconds.status())));

  // A plain read is usually all that it needs.
  const auto first = std::make_shared<ReadingBatch>(job, RoomForValue(grant));
  first->batch.primary_only = true;
  auto read = std::make_unique<KeyRead>(KeyRead{.key = request.key()});
  first->reader.Read(std::array{read.get()}, {});
  first->reader.Send(first, [&job, &request, &response, milliseconds = *milliseconds,
                             read = std::move(read), done = std::move(done)]() mutable {
    if (!read->failure.ok()) return done(read->failure);
    job.observer.LookedUp(*read);
    if (!read->value.found()) {
      return job.grant->cache->claims().Join(
          SenderOf(*job.grant), request.key(),
          {job.call, milliseconds, RoomForValue(*job.grant), &response, std::move(done)});
    }
    response.set_value(std::move(read->value).Release());
    done(absl::OkStatus());
  });
}

void Fill(Job& job, const v1::FillRequest& request, v1::FillResponse& response, Done done) {
  const auto loaded = LoadedOf(*job.grant, request);
  if (!loaded.ok()) return done(loaded.status());
  // The claim's own key holds the key again.
  const absl::Status paid = ChargeForKeyCopies(*job.grant, *job.call, request.key(), 1);
  if (!paid.ok()) return done(paid);
  EndClaim(SenderOf(*job.grant), job.call, request.key(), request.claim(), *loaded,
           [&job, &request, &response, done = std::move(done)](const auto& stored) mutable {
             job.grant->cache->claims().Wake(request.key());
             response.set_stored(stored.value_or(false));
             done(stored.status());
           });
}

}  // namespace cistern::cache
