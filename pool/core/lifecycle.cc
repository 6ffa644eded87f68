// An object's way from Make() through its states to Destroy().

#include <algorithm>
#include <atomic>
#include <memory>
#include <optional>
#include <utility>

#include "pool/core/core.h"

namespace cistern::pool::core {
namespace {

// At most this share is taken off max_lifetime.
constexpr double kLifetimeJitter = 0.025;

DestroyReason ReasonFor(Step step) {
  if (step == Step::kActivate) return DestroyReason::kActivation;
  return step == Step::kValidate ? DestroyReason::kValidation : DestroyReason::kPassivation;
}

Entries& ListOf(const Entry& entry) {
  if (entry.idle()) return entry.partition->idle;
  return entry.in_step() ? entry.partition->in_transit : entry.partition->lent;
}

void EndLoan(Turn& turn, const Entry& entry) {
  entry.partition->stats.lease_seconds.Observe(
      ToSeconds(turn.now() - *entry.stats.last_borrow_time));
}

}  // namespace

void Core::Return(Entry& entry) {
  Turn turn(mutex_, clock_);
  if (entry.destroyed) return;
  Partition& partition = *entry.partition;
  EndLoan(turn, entry);
  ++partition.stats.returned_count;
  entry.stats.last_return_time = turn.now();
  Begin(turn, entry, ObjectState::kReturning,
        {.validate = partition.options().test_on_return, .passivate = true});
  Settle(turn, partition);
}

bool Core::Invalidate(ObjectId id, DestroyReason reason) {
  Turn turn(mutex_, clock_);
  const auto found = entries_.find(id);
  if (found == entries_.end()) return false;
  Entry& entry = *found->second;
  Condemn(turn, entry, reason);
  Settle(turn, *entry.partition);
  return true;
}

void Core::MarkUsed(Entry& entry) const {
  if (!detached_) entry.last_use.store(clock_->Now(), std::memory_order_relaxed);
}

void Core::StartMake(Turn& turn, Partition& partition, Affinity affinity, RestCallback on_rest) {
  ++total_;
  ++partition.making;
  ++partition.fresh;
  if (affinity != kNoAffinity) partition.making_for.push_back(affinity);
  if (partition.backoff.failing()) {
    SetAlarm(partition.probe_alarm, partition.backoff.StartProbe(turn.now()),
             [this, &partition](Turn& later) {
               mutex_.AssumeHeld();
               Settle(later, partition);
             });
  }
  auto entry = std::make_shared<Entry>();
  entry->core = shared_from_this();
  entry->partition = partition.shared_from_this();
  entry->affinity = affinity;
  entry->generation = partition.generation;
  entry->stats.id = ++last_object_id_;
  entry->on_rest = std::move(on_rest);
  turn.Defer([this, entry = std::move(entry), start = turn.now()] {
    if (detached_) return OnMade(entry, start, absl::CancelledError());
    driver_->Make(entry->partition->key.get(), entry->stats.id, entry->affinity,
                  [this, entry, start](Made made) { OnMade(entry, start, std::move(made)); });
  });
}

void Core::OnMade(const std::shared_ptr<Entry>& entry, TimePoint start, Made made) {
  Turn turn(mutex_, clock_);
  if (detached_) return entry->Rest(turn, ClosedStatus());
  Partition& partition = *entry->partition;
  --partition.making;
  if (entry->affinity != kNoAffinity) {
    partition.making_for.erase(std::ranges::find(partition.making_for, entry->affinity));
  }
  if (!made.ok()) {
    --total_;
    --partition.fresh;
    NoteFailure(turn, *entry, made.status());
    entry->Rest(turn, made.status());
    return Settle(turn, partition);
  }

  ++partition.stats.created_count;
  partition.stats.connect_seconds.Observe(ToSeconds(turn.now() - start));
  entry->object = *std::move(made);
  entry->affinity = driver_->AffinityOf(entry->object.get());
  entry->stats.create_time = entry->idle_since = turn.now();
  entry->lifetime_share = 1 - kLifetimeJitter * RandomShare();
  entry->stats.state = ObjectState::kReturning;
  ++returning_;
  entry->in_partition = partition.in_transit.insert(partition.in_transit.end(), entry);
  entry->in_pool = not_idle_.insert(not_idle_.end(), entry.get());
  entries_.emplace(entry->stats.id, entry.get());
  if (entry->generation != partition.generation) {
    entry->doom = partition.closed ? DestroyReason::kClosed : DestroyReason::kCleared;
  }

  const Options& options = partition.options();
  const bool wanted = partition.WantsObject();
  Begin(turn, *entry, wanted ? ObjectState::kValidation : ObjectState::kReturning,
        {.validate_first = options.test_on_create,
         .activate = wanted,
         .validate = wanted && options.test_on_borrow,
         .passivate = !wanted});
  Settle(turn, partition);
}

void Core::OnStepDone(Entry& entry, absl::Status status) {
  Turn turn(mutex_, clock_);
  if (entry.destroyed) return;
  if (status.ok()) {
    Advance(turn, entry);
  } else {
    Destroy(turn, entry, entry.doom.value_or(ReasonFor(entry.step)), status);
  }
  Settle(turn, *entry.partition);
}

void Core::Begin(Turn& turn, Entry& entry, ObjectState state, Plan plan) {
  Move(entry, state);
  entry.plan = plan;
  Advance(turn, entry);
}

// Starts the next step of the entry's plan or, if none is left, takes it where it was going.
void Core::Advance(Turn& turn, Entry& entry) {
  Partition& partition = *entry.partition;
  if (const std::optional<DestroyReason> reason = Unfit(turn, entry)) {
    // Without an error, a factory whose objects all break at once would be called without end.
    const bool stillborn = entry.fresh && !entry.doom;
    return Destroy(
        turn, entry, *reason,
        stillborn ? absl::UnavailableError("it broke as soon as it was made") : absl::OkStatus());
  }
  while (const std::optional<Step> step = entry.plan.Next()) {
    if (!driver_->Needs(*step, entry.object.get())) continue;
    entry.step = *step;
    return turn.Defer([owner = *entry.in_partition] {
      if (owner->core->detached_) return;
      owner->core->driver_->Run(
          owner->step, owner->partition->key.get(), owner->object,
          [owner](absl::Status status) { owner->core->OnStepDone(*owner, std::move(status)); });
    });
  }

  if (std::exchange(entry.fresh, false)) {
    --partition.fresh;
    partition.backoff.Reset();
  }
  if (entry.stats.state != ObjectState::kValidation) {
    Park(turn, entry);
  } else if (partition.waiters.empty() || partition.suspended) {
    Begin(turn, entry, ObjectState::kReturning, {.passivate = true});
  } else {
    Grant(turn, entry);
  }
}

void Core::Park(Turn& turn, Entry& entry) {
  Partition& partition = *entry.partition;
  const int idle_with_it = Count(partition.idle) + (entry.idle() ? 0 : 1);
  if (OverLimit(partition) ||
      (Above(idle_with_it, partition.options().max_idle_per_key) && !partition.WantsObject())) {
    return Destroy(turn, entry, DestroyReason::kSurplus);
  }
  // A busy key could hand its objects from waiter to waiter for ever, while one with none starves.
  if (!starved_.empty() && partition.WantsObject()) {
    const auto [ticket, hungriest] = *starved_.begin();
    if (hungriest->total() == 0 && ticket < partition.waiters.front().ticket) {
      return Destroy(turn, entry, DestroyReason::kCapacity);
    }
  }
  if (!entry.idle()) {
    entry.idle_since = turn.now();
    entry.idle_serial = ++last_serial_;
  }
  Move(entry, ObjectState::kIdle);
  entry.Rest(turn, true);
}

// Changes the entry's state, and with it the lists that it is on.
void Core::Move(Entry& entry, ObjectState state) {
  Entries& from = ListOf(entry);
  std::list<Entry*>& pool_from = entry.idle() ? idle_ : not_idle_;
  if (entry.stats.state == ObjectState::kValidation) --entry.partition->validating;
  if (entry.stats.state == ObjectState::kReturning) --returning_;
  entry.stats.state = state;
  if (state == ObjectState::kReturning) ++returning_;
  if (state == ObjectState::kValidation) ++entry.partition->validating;
  Entries& to = ListOf(entry);
  std::list<Entry*>& pool_to = entry.idle() ? idle_ : not_idle_;
  if (&to != &from) to.splice(to.end(), from, entry.in_partition);
  if (&pool_to != &pool_from) pool_to.splice(pool_to.end(), pool_from, entry.in_pool);
}

void Core::NoteFailure(Turn& turn, const Entry& entry, const absl::Status& cause) {
  Partition& partition = *entry.partition;
  partition.stats.last_error = cause;
  partition.stats.last_error_time = turn.now();
  // An old object's failure says nothing of new ones, nor does one from before a Clear().
  if (entry.fresh && entry.generation == partition.generation) {
    partition.backoff.Fail(turn.now(), cause, RandomShare());
  }
}

std::optional<DestroyReason> Core::Unfit(Turn& turn, const Entry& entry) const {
  if (entry.doom) return entry.doom;
  if (driver_->IsBroken(entry.object.get())) return DestroyReason::kBroken;
  const Duration lifetime = entry.partition->options().max_lifetime;
  if (lifetime > Duration::zero() && entry.partition->traits.ages && !entry.fresh &&
      turn.now() - entry.stats.create_time >= lifetime * entry.lifetime_share) {
    return DestroyReason::kLifetime;
  }
  return std::nullopt;
}

// Destroys the entry now (true), or when the factory step that has it ends (false).
bool Core::Condemn(Turn& turn, Entry& entry, DestroyReason reason) {
  if (entry.in_step()) {
    entry.doom = entry.doom.value_or(reason);
    return false;
  }
  Destroy(turn, entry, reason);
  return true;
}

// The entry stays in memory until the turn ends.
void Core::Destroy(Turn& turn, Entry& entry, DestroyReason reason, const absl::Status& cause) {
  Partition& partition = *entry.partition;
  KeyStats& stats = partition.stats;
  const ObjectState state = entry.stats.state;
  ++stats.destroyed_count;
  ++stats.destroyed_by_reason[static_cast<size_t>(reason)];
  if (state == ObjectState::kEviction) ++stats.destroyed_by_evictor_count;
  if (state == ObjectState::kAllocated) EndLoan(turn, entry);
  if (state == ObjectState::kReturning) --returning_;
  if (state == ObjectState::kValidation) {
    --partition.validating;
    // With activation still ahead, it was test_on_create that failed.
    if (reason == DestroyReason::kValidation && !entry.plan.activate) {
      ++stats.destroyed_by_borrow_validation_count;
    }
  }
  if (!cause.ok()) NoteFailure(turn, entry, cause);
  if (entry.fresh) --partition.fresh;

  --total_;
  entry.destroyed = true;
  entries_.erase(entry.stats.id);
  (entry.idle() ? idle_ : not_idle_).erase(entry.in_pool);
  turn.Defer([this, owner = std::move(*entry.in_partition), reason] {
    if (!detached_) driver_->Destroy(owner->partition->key.get(), owner->object, reason);
  });
  ListOf(entry).erase(entry.in_partition);
  if (cause.ok()) {
    entry.Rest(turn, false);
  } else {
    entry.Rest(turn, cause);
  }
}

}  // namespace cistern::pool::core
