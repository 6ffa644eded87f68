#include "cache/claims/claim_queue.h"

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <chrono>
#include <list>
#include <random>
#include <utility>

#include "base/errors.h"
#include "cache/cache.h"
#include "cache/claims/scripts.h"
#include "cache/operations/checks.h"
#include "cistern/v1/cache.pb.h"

namespace cistern::cache {
namespace {

constexpr Duration kFirstPollPause = std::chrono::milliseconds(2);
constexpr Duration kLongestPollPause = std::chrono::milliseconds(50);

std::string NewClaimToken() {
  thread_local std::random_device random;
  return fmt::format("{:08x}{:08x}{:08x}{:08x}", random(), random(), random(), random());
}

absl::Status GiveValue(const ClaimQueues::Waiter& waiter, const std::string& value) {
  redis::Allowance allowance = RoomForValue(*waiter.grant);
  absl::Status status = AdmitValue(*waiter.grant, *waiter.call, allowance, value.size());
  if (status.ok()) waiter.response->set_value(value);
  return status;
}

}  // namespace

// Either one poll is in flight, or one timer is current.
class ClaimQueues::Queue : public std::enable_shared_from_this<Queue> {
 public:
  using Lock = std::unique_lock<std::mutex>;

  Queue(std::shared_ptr<Cache> cache, std::string key)
      : cache_(std::move(cache)), key_(std::move(key)) {}

  // These take the owner's lock from the caller.
  void Add(Waiter waiter, Lock lock) {
    arrived_.push_back(std::move(waiter));
    if (polls_ == 0) Poll(std::move(lock));
  }

  void Wake(Lock lock) {
    woken_ = true;
    if (!polling_) Poll(std::move(lock));
  }

 private:
  ClaimQueues& owner() const { return cache_->claims(); }

  void Poll(Lock lock) {
    ++polls_;
    polling_ = true;
    woken_ = false;
    asking_.splice(asking_.end(), arrived_);
    std::list<Waiter> gone;
    const TimePoint now = Now();
    for (auto next = asking_.begin(); next != asking_.end();) {
      if (const auto waiter = next++; waiter->call->IsOver(now)) {
        gone.splice(gone.end(), asking_, waiter);
      }
    }
    const bool empty = asking_.empty();
    if (empty) owner().queues_.erase(key_);
    lock.unlock();

    for (Waiter& waiter : gone) {
      waiter.done(MakeError(Reason::kTimeout,
                            fmt::format("cache {}: the call ended while it waited for another "
                                        "caller's Fill",
                                        cache_->name())));
    }
    if (!empty) return Ask(asking_.front());
    if (unanswered_for_ != nullptr) {
      EndClaim(*unanswered_for_, std::make_shared<CallContext>(), key_, token_, std::nullopt,
               [self = shared_from_this()](redis::Command&) {});
    }
  }

  void Ask(const Waiter& first) {
    // A call of its own: the others' answer must not depend on the first one's deadline.
    const auto call = std::make_shared<CallContext>();
    call->caller = first.call->caller;
    TryClaim(*first.grant, call, key_, token_, first.claim_milliseconds,
             [self = shared_from_this()](redis::Command& command) { self->OnAnswer(command); });
  }

  void OnAnswer(const redis::Command& command) {
    if (!command.status.ok() && ReasonOf(command.status) == Reason::kOutcomeUnknown) {
      unanswered_for_ = asking_.front().grant;  // The next poll has the same token, and will tell.
      return Pause();
    }
    if (command.status.ok() && command.reply.is_integer()) unanswered_for_ = nullptr;
    if (!command.status.ok() || command.reply.is_bulk()) {
      for (Waiter& waiter : std::exchange(asking_, {})) {
        waiter.done(command.status.ok() ? GiveValue(waiter, command.reply.text) : command.status);
      }
    } else if (command.reply.integer == 1) {
      const std::string token = std::exchange(token_, NewClaimToken());
      Waiter first = std::move(asking_.front());
      asking_.pop_front();
      if (first.call->IsOver(Now())) return GiveUp(std::move(first), token);
      first.response->set_claim(token);
      first.done(absl::OkStatus());
    }
    for (const Waiter& waiter : asking_) waiter.call->waits_on_purpose = true;
    Pause();
  }

  // For a claim whose caller left while it was being taken.
  void GiveUp(Waiter waiter, const std::string& token) {
    const GrantPtr grant = waiter.grant;
    asking_.push_front(std::move(waiter));  // The next poll ends its call.
    EndClaim(*grant, std::make_shared<CallContext>(), key_, token, std::nullopt,
             [self = shared_from_this()](redis::Command&) { self->Pause(); });
  }

  void Pause() {
    Lock lock(owner().mutex_);
    polling_ = false;
    const Duration pause = woken_ || asking_.empty() ? Duration::zero() : pause_;
    pause_ = std::min(2 * pause_, kLongestPollPause);
    const std::uint64_t polls = polls_;
    lock.unlock();
    cache_->client().runtime().NextLoop().PostAfter(pause, [self = shared_from_this(), polls] {
      Lock again(self->owner().mutex_);
      if (self->polls_ == polls) self->Poll(std::move(again));
    });
  }

  const std::shared_ptr<Cache> cache_;
  const std::string key_;
  // Those that the poll in flight is for. They belong to that poll, and need no lock meanwhile.
  std::list<Waiter> asking_;
  // The same holds for these two: the token of every poll until one takes the claim, and, if a poll
  // whose reply was lost may have taken it, the grant with which to give it up when no waiter is
  // left.
  std::string token_ = NewClaimToken();
  GrantPtr unanswered_for_;
  // These came after the poll was sent, so its answer may be older than a write that they have
  // made.
  std::list<Waiter> arrived_;
  bool polling_ = false;
  bool woken_ = false;
  std::uint64_t polls_ = 0;
  Duration pause_ = kFirstPollPause;
};

void ClaimQueues::Join(const std::string& key, Waiter waiter) {
  std::unique_lock lock(mutex_);
  std::weak_ptr<Queue>& slot = queues_[key];
  std::shared_ptr<Queue> queue = slot.lock();
  if (queue == nullptr) slot = queue = std::make_shared<Queue>(waiter.grant->cache, key);
  queue->Add(std::move(waiter), std::move(lock));
}

void ClaimQueues::Wake(const std::string& key) {
  std::unique_lock lock(mutex_);
  const auto found = queues_.find(key);
  if (found == queues_.end()) return;
  if (const auto queue = found->second.lock()) queue->Wake(std::move(lock));
}

}  // namespace cistern::cache
