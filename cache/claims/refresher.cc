#include "cache/claims/refresher.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <memory>
#include <optional>
#include <utility>

#include "base/errors.h"

namespace cistern::cache {
namespace {

constexpr Duration kLongestRefreshWait = std::chrono::milliseconds(500);

// Shared by the command and by the timer that gives up on it.
struct RefreshTry {
  // False if the caller has had its answer already.
  bool Answer(std::string claim) {
    if (answered.exchange(true)) return false;
    std::exchange(done, nullptr)(std::move(claim));
    return true;
  }

  const std::string key;
  const Charge charge;
  Refresher::Callback done;
  const std::string token = NewClaimToken();
  std::atomic<bool> answered = false;
};

}  // namespace

bool Refresher::TakeTurn(std::string_view key, TimePoint now) {
  const MutexLock lock(mutex_);
  return pace_.TryBegin(key, now);
}

void Refresher::EndTurn(std::string_view key) {
  const MutexLock lock(mutex_);
  pace_.End(key, Now());
}

void Refresher::Try(const SendBatch& send, const std::shared_ptr<CallContext>& call,
                    const Request& request, Callback done) {
  // The try's own copy of the key, and the command's two.
  std::optional<Charge> charge = call->TryCharge(kClaimCommandBytes + 3 * request.key.size());
  if (!charge) {
    EndTurn(request.key);
    return done("");
  }
  const std::shared_ptr<RefreshTry> attempt(
      new RefreshTry{std::string(request.key), *std::move(charge), std::move(done)});

  const TimePoint now = Now();
  const Duration patience =
      std::clamp<Duration>((call->deadline - now) / 2, Duration::zero(), kLongestRefreshWait);
  const auto own_call = std::make_shared<CallContext>();
  own_call->caller = call->caller;
  own_call->account = call->account;
  own_call->deadline = now + patience;
  const auto batch = NewClaimBatch(own_call);
  AddTryRefresh(attempt->key, attempt->token, request.claim_milliseconds,
                request.before_milliseconds, *batch);

  loop_.PostAfter(patience, [weak = std::weak_ptr(attempt)] {
    if (const auto late = weak.lock()) late->Answer("");
  });
  send(batch, [this, send, attempt, batch, caller = std::weak_ptr(call)] {
    const redis::Command& command = batch->commands.front();
    const bool claimed = command.status.ok() && command.reply.is_bulk();
    EndTurn(attempt->key);
    const bool refused = !command.status.ok() && ReasonOf(command.status) == Reason::kRedisError;
    if (refused && !has_logged_refusal_.exchange(true)) {
      spdlog::warn("a value could not be refreshed before its expiry: {}",
                   MessageOf(command.status));
    }
    const auto asker = caller.lock();
    const bool wanted = claimed && asker != nullptr && !asker->IsOver(Now());
    const bool given = attempt->Answer(wanted ? command.reply.text : "") && wanted;
    if (claimed ? !given : MayHaveApplied(command.status)) {
      ReleaseUnwantedClaim(send, attempt->key, attempt->token);
    }
  });
}

}  // namespace cistern::cache
