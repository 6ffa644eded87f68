#include "cache/calls/claimants.h"

#include <chrono>
#include <functional>
#include <utility>

#include "base/errors.h"
#include "cache/claims/scripts.h"
#include "cache/operations/checks.h"
#include "cache/operations/ttl.h"

namespace cistern::cache {
namespace {

// With the framing of a result, so that a claim never makes its value too large to send.
constexpr std::int64_t kRoomForRefreshClaim = 256;

// The allowance for a value that is to go in a GetOrClaimResponse, less its tag and length.
std::int64_t RoomForValue(const Grant& grant) {
  return static_cast<std::int64_t>(grant.limits.max_message_size) - 6;
}

SendBatch SenderOf(const Grant& grant) { return std::bind_front(&Cache::Send, grant.cache); }

}  // namespace

absl::StatusOr<Claimants::Place> Claimants::Add(const v1::GetOrClaimRequest& request, Venue venue,
                                                KeyRead& read) {
  const auto claim = ClaimMillisecondsOf(request);
  if (!claim.ok()) return Invalid(grant_, MessageOf(claim.status()));
  const auto refresh =
      request.has_refresh_before() ? ToMilliseconds(request.refresh_before(), "refresh_before") : 0;
  if (!refresh.ok()) return Invalid(grant_, MessageOf(refresh.status()));
  read.wants_expiry = *refresh > 0;
  // For PTTL's copy of the key.
  absl::Status paid =
      ChargeForCopies(grant_, *batch_.call, read.wants_expiry ? read.key.size() : 0);
  if (!paid.ok()) return paid;

  batch_.primary_only = true;  // A replica may lack a value that was filled just now.
  claimants_.push_back({&read, batch_.allowance, venue == Venue::kUnary, *claim, *refresh});
  return claimants_.size() - 1;
}

void Claimants::TryClaim(Claimant& claimant, redis::CommandBatch& batch) const {
  const std::string_view key = claimant.read->key;
  claimant.failure = ChargeForCopies(grant_, *batch.call, kClaimCommandBytes + 2 * key.size());
  if (!claimant.failure.ok()) return;
  claimant.token = NewClaimToken();
  claimant.command = batch.commands.size();
  batch.allowance = claimant.allowance;
  AddTryClaim(key, {claimant.token, claimant.claim_milliseconds, RoomForValue(grant_)}, batch);
}

void Claimants::Settle(redis::Task done) {
  done_ = std::move(done);
  const TimePoint now = Now();
  std::shared_ptr<redis::CommandBatch> tries;
  for (Claimant& claimant : claimants_) {
    if (!claimant.read->failure.ok() || !claimant.failure.ok()) continue;
    if (claimant.command) {
      TakeAnswer(claimant, batch_);
    } else if (claimant.read->value.found()) {
      RefreshIfDue(claimant, now);
    } else if (claimant.waits) {
      Wait(claimant);
    } else {
      if (tries == nullptr) tries = std::make_shared<redis::CommandBatch>(batch_.call);
      TryClaim(claimant, *tries);
    }
  }
  if (tries == nullptr) return Arrive();
  grant_.cache->Send(tries, [this, tries] {
    for (Claimant& claimant : claimants_) {
      if (claimant.command) TakeAnswer(claimant, *tries);
    }
    Arrive();
  });
}

void Claimants::TakeAnswer(Claimant& claimant, redis::CommandBatch& batch) const {
  using Kind = ClaimAnswer::Kind;
  redis::Command& command = batch.commands[claimant.command.value_or(0)];
  claimant.command.reset();
  const absl::StatusOr<ClaimAnswer> answer = ClaimAnswerOf(command);
  const bool claimed = answer.ok() && answer->kind == Kind::kClaimed;
  claimant.failure =
      answer.ok() ? Annotate(answer->Failure(), "cache " + grant_.cache->name()) : answer.status();
  if (claimed && batch.call->IsOver(Now())) {
    claimant.failure = MakeError(Reason::kTimeout, "the call ended before its claim came");
  }
  if (!claimant.failure.ok()) {
    if (claimed || MayHaveApplied(claimant.failure)) {
      ReleaseUnwantedClaim(SenderOf(grant_), claimant.read->key, claimant.token);
    }
  } else if (claimed) {
    claimant.response.set_claim(claimant.token);
  } else if (answer->kind == Kind::kValue) {
    claimant.read->value.Take(command.reply);
  } else {
    claimant.response.set_busy(true);
  }
}

void Claimants::Wait(Claimant& claimant) {
  ++awaited_;
  grant_.cache->claims().Join(SenderOf(grant_), claimant.read->key,
                              {batch_.call, claimant.claim_milliseconds, RoomForValue(grant_),
                               &claimant.response, [this, &claimant](absl::Status outcome) {
                                 claimant.failure = std::move(outcome);
                                 Arrive();
                               }});
}

void Claimants::RefreshIfDue(Claimant& claimant, TimePoint now) {
  const KeyRead& read = *claimant.read;
  if (!read.wants_expiry || read.expiry == kNever) return;
  if (std::ssize(read.value.text()) + kRoomForRefreshClaim > RoomForValue(grant_)) return;
  const auto left = std::chrono::floor<std::chrono::milliseconds>(read.expiry - now);
  Refresher& refresher = grant_.cache->refresher();
  if (left.count() >= claimant.refresh_milliseconds || !refresher.TakeTurn(read.key, now)) return;
  ++awaited_;
  refresher.Try(SenderOf(grant_), batch_.call,
                {read.key, claimant.claim_milliseconds, claimant.refresh_milliseconds},
                [this, &claimant](std::string claim) {
                  claimant.response.set_refresh_claim(std::move(claim));
                  Arrive();
                });
}

void Claimants::Arrive() {
  if (--awaited_ == 0) std::exchange(done_, nullptr)();
}

absl::Status Claimants::Respond(Place place, OperationRow::ResponseWriter write) {
  Claimant& claimant = claimants_[place];
  if (!claimant.failure.ok()) return claimant.failure;
  v1::GetOrClaimResponse response = std::move(claimant.response);
  Value& value = claimant.read->value;
  if (value.found()) response.set_value(std::move(value).Release());
  write(response);
  return absl::OkStatus();
}

}  // namespace cistern::cache
