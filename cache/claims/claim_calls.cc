#include "cache/claims/claim_calls.h"

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <utility>

#include "absl/status/statusor.h"
#include "base/errors.h"
#include "cache/calls/lookup_tally.h"
#include "cache/claims/claim_queue.h"
#include "cache/claims/scripts.h"
#include "cache/near/near_reads.h"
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

// The plain read that a GetOrClaim starts with, and that is usually all it needs.
struct FirstRead {
  FirstRead(GrantPtr grant, ClaimQueues::Waiter caller)
      : grant(std::move(grant)),
        waiter(std::move(caller)),
        batch(waiter.call),
        allowance(waiter.room_for_value) {
    batch.allowance = &allowance;
    batch.primary_only = true;
  }

  void Conclude(const std::string& key) {
    if (!read.failure.ok()) return waiter.done(read.failure);
    Cache& cache = *grant->cache;
    LookupTally(cache).Add(read);
    if (!read.value.found()) return cache.claims().Join(SenderOf(*grant), key, std::move(waiter));
    waiter.response->set_value(std::move(read.value).Release());
    waiter.done(absl::OkStatus());
  }

  GrantPtr grant;
  ClaimQueues::Waiter waiter;
  redis::CommandBatch batch;
  redis::Allowance allowance;
  KeyRead read;
};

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

void GetOrClaim(GrantPtr grant, std::shared_ptr<CallContext> call,
                const v1::GetOrClaimRequest& request, v1::GetOrClaimResponse& response, Done done) {
  done = Counted(grant, call, OperationKind::kGetOrClaim, std::move(done));
  const std::string& key = request.key();
  if (absl::Status status = CheckClaimCall(*grant, "GetOrClaim", key); !status.ok()) {
    return done(status);
  }
  const auto milliseconds = request.has_claim_ttl()
                                ? ToMilliseconds(request.claim_ttl(), "claim_ttl")
                                : kDefaultClaimMilliseconds;
  if (!milliseconds.ok()) return done(Invalid(*grant, MessageOf(milliseconds.status())));

  const auto first = std::make_shared<FirstRead>(
      grant, ClaimQueues::Waiter{std::move(call), *milliseconds, RoomForValue(*grant), &response,
                                 std::move(done)});
  const auto reads = std::make_shared<NearReads>(
      *grant, std::shared_ptr<redis::CommandBatch>(first, &first->batch), /*may_follow=*/true);
  first->read.key = key;
  reads->Get(std::array{&first->read});
  reads->Send([first, &key] { first->Conclude(key); });
}

void Fill(GrantPtr grant, std::shared_ptr<CallContext> call, const v1::FillRequest& request,
          v1::FillResponse& response, Done done) {
  done = Counted(grant, call, OperationKind::kFill, std::move(done));
  const auto loaded = LoadedOf(*grant, request);
  if (!loaded.ok()) return done(loaded.status());
  EndClaim(SenderOf(*grant), std::move(call), request.key(), request.claim(), *loaded,
           [grant, &request, &response, done = std::move(done)](const auto& stored) mutable {
             grant->cache->claims().Wake(request.key());
             response.set_stored(stored.value_or(false));
             done(stored.status());
           });
}

}  // namespace cistern::cache
