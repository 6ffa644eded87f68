// What the pool does unasked: filling, eviction, reclaiming, and the alarms behind them.

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <memory>
#include <utility>
#include <vector>

#include "pool/core/core.h"

namespace cistern::pool::core {
namespace {

// Idle objects, and new ones that no waiter will take.
int Spare(const Partition& partition) {
  return Count(partition.idle) + std::max(0, partition.fresh - Count(partition.waiters));
}

int MinIdleOf(const Partition& partition) {
  const MinIdle when = partition.traits.min_idle;
  if (when == MinIdle::kNever || (when == MinIdle::kFromFirstUse && !partition.used)) return 0;
  const Options& options = partition.options();
  return Above(options.min_idle_per_key, options.max_idle_per_key) ? options.max_idle_per_key
                                                                   : options.min_idle_per_key;
}

bool IdleTooLong(const Entry& entry, TimePoint now) {
  const Partition& partition = *entry.partition;
  const Options& options = partition.options();
  const auto past = [&](Duration limit) {
    return limit > Duration::zero() && now - entry.idle_since > limit;
  };
  return partition.traits.ages &&
         (past(options.min_evictable_idle) ||
          (past(options.soft_min_evictable_idle) && Count(partition.idle) > MinIdleOf(partition)));
}

size_t TestBudget(int num_tests, size_t idle) {
  const auto size = static_cast<size_t>(std::abs(int64_t{num_tests}));
  return num_tests >= 0 ? std::min(size, idle) : (idle + size - 1) / size;
}

}  // namespace

// Adds idle objects to a key, one at a time.
struct Core::Fill {
  std::shared_ptr<Partition> partition;
  int remaining;
  bool for_min_idle;
  AddCallback done;  // May be null.
  int added = 0;
  absl::Status error;
};

// One run of the evictor, which ends when its last sweep does.
struct Core::EvictionRun {
  void Release(Turn& turn) {
    if (--pending > 0 || done == nullptr) return;
    turn.Defer([done = std::move(done), result = result]() mutable { done(result); });
  }

  EvictionCallback done;  // May be null.
  EvictionResult result;
  int pending = 1;  // Sweeps, and whoever starts them.
};

// A run's work on one key. Its objects are tested one at a time, so that the rest can be lent;
// keys do not wait for each other.
struct Core::Sweep {
  struct Candidate {
    ObjectId id;
    uint64_t idle_serial;
  };

  std::shared_ptr<Partition> partition;
  std::shared_ptr<EvictionRun> run;
  std::vector<Candidate> candidates;
  size_t next = 0;
};

void Core::AddObjects(const KeyRef& key, int count, AddCallback done) {
  Turn turn(mutex_, clock_);
  Partition* partition = Find(key);
  if (partition == nullptr || partition->closed) {
    return turn.Defer(
        [done = std::move(done), status = ClosedStatus()]() mutable { done(status); });
  }
  ContinueFill(turn, std::make_unique<Fill>(Fill{.partition = partition->shared_from_this(),
                                                 .remaining = count,
                                                 .for_min_idle = false,
                                                 .done = std::move(done)}));
}

void Core::Refill(Turn& turn, Partition& partition, AddCallback done) {
  ContinueFill(turn, std::make_unique<Fill>(Fill{.partition = partition.shared_from_this(),
                                                 .remaining = MinIdleOf(partition),
                                                 .for_min_idle = true,
                                                 .done = std::move(done)}));
}

void Core::ContinueFill(Turn& turn, std::unique_ptr<Fill> fill) {
  Partition& partition = *fill->partition;
  const auto wanted = [&] {
    if (!fill->for_min_idle) return Below(Spare(partition), partition.options().max_idle_per_key);
    return Spare(partition) < MinIdleOf(partition) && !partition.suspended &&
           partition.backoff.MayMake(turn.now(), partition.fresh > 0);
  };
  if (fill->remaining > 0 && fill->error.ok() && !partition.closed && partition.HasRoom() &&
      HasRoom() && wanted()) {
    --fill->remaining;
    return StartMake(
        turn, partition, kNoAffinity,
        [core = shared_from_this(), fill = std::move(fill)](absl::StatusOr<bool> kept) mutable {
          fill->error = kept.status();
          if (kept.value_or(false)) ++fill->added;
          Turn next(core->mutex_, core->clock_);
          core->ContinueFill(next, std::move(fill));
        });
  }
  if (fill->done == nullptr) return;
  turn.Defer([fill = std::move(fill)] {
    if (fill->added == 0 && !fill->error.ok()) return fill->done(fill->error);
    fill->done(fill->added);
  });
}

void Core::RunEviction(KeyFilter filter, EvictionCallback done) {
  Turn turn(mutex_, clock_);
  const auto run = std::make_shared<EvictionRun>();
  run->done = std::move(done);
  for (const auto& [name, group] : groups_) Evict(turn, *group, filter, run);
  run->Release(turn);
}

void Core::ScheduleEviction(Turn& turn, Group& group) {
  const Duration interval = group.options.time_between_eviction_runs;
  if (closed_ || interval <= Duration::zero()) return CancelAlarm(group.alarm);
  SetAlarm(group.alarm, After(turn.now(), interval), [this, &group](Turn& later) {
    mutex_.AssumeHeld();
    ScheduleEviction(later, group);
    Evict(later, group, [](const void*) { return true; }, std::make_shared<EvictionRun>());
  });
}

// Shares num_tests_per_eviction_run among the group's keys, going on from where the last run ended.
void Core::Evict(Turn& turn, Group& group, KeyFilter filter,
                 const std::shared_ptr<EvictionRun>& run) {
  struct Place {
    std::pair<uint64_t, uint64_t> cursor;
    Sweep* sweep;
    ObjectId id;
  };
  std::vector<std::unique_ptr<Sweep>> sweeps;
  std::vector<Place> places;
  for (const auto& [serial, partition] : group.partitions) {
    if (!filter(partition->key.get())) continue;
    sweeps.push_back(std::make_unique<Sweep>(Sweep{.partition = partition, .run = run}));
    for (const auto& entry : partition->idle) {
      places.push_back({{serial, entry->idle_serial}, sweeps.back().get(), entry->stats.id});
    }
  }
  const size_t budget = TestBudget(group.options.num_tests_per_eviction_run, places.size());
  // A run that tests everything keeps to oldest first, which the soft limit depends on.
  if (budget < places.size()) {
    std::ranges::rotate(places, std::ranges::upper_bound(places, group.cursor, {}, &Place::cursor));
    places.resize(budget);
  }
  for (const Place& place : places) {
    place.sweep->candidates.push_back({place.id, place.cursor.second});
    group.cursor = place.cursor;
  }
  run->pending += Count(sweeps);
  for (auto& sweep : sweeps) ContinueSweep(turn, std::move(sweep));
}

void Core::ContinueSweep(Turn& turn, std::unique_ptr<Sweep> sweep) {
  Partition& partition = *sweep->partition;
  EvictionResult& result = sweep->run->result;
  while (sweep->next < sweep->candidates.size()) {
    const auto [id, idle_serial] = sweep->candidates[sweep->next++];
    const auto found = entries_.find(id);
    if (found == entries_.end()) continue;
    Entry& entry = *found->second;
    if (entry.stats.state != ObjectState::kIdle || entry.idle_serial != idle_serial) continue;

    ++result.tested;
    if (IdleTooLong(entry, turn.now())) entry.doom = DestroyReason::kEvicted;
    entry.on_rest = [core = shared_from_this(),
                     sweep = std::move(sweep)](absl::StatusOr<bool> kept) mutable {
      Turn next(core->mutex_, core->clock_);
      if (!kept.value_or(false)) ++sweep->run->result.destroyed;
      core->ContinueSweep(next, std::move(sweep));
    };
    const bool test = partition.options().test_while_idle;
    Begin(turn, entry, ObjectState::kEviction,
          {.activate = test, .validate = test, .passivate = test});
    return Settle(turn, partition);
  }

  if (partition.options().remove_abandoned_on_maintenance) {
    result.abandoned += ReclaimAbandoned(turn, partition);
    Settle(turn, partition);
  }
  Refill(turn, partition, [core = shared_from_this(), run = sweep->run](absl::StatusOr<int>) {
    Turn next(core->mutex_, core->clock_);
    run->Release(next);
  });
}

int Core::ReclaimAbandoned(Turn& turn, Partition& partition) {
  if (!partition.traits.reclaims_abandoned) return 0;
  const Duration timeout = partition.options().remove_abandoned_timeout;
  int reclaimed = 0;
  for (auto next = partition.lent.begin(); next != partition.lent.end();) {
    Entry& entry = **next++;
    if (After(*entry.stats.last_borrow_time, timeout) > turn.now()) break;
    if (entry.busy.load(std::memory_order_acquire) ||
        After(entry.last_use.load(std::memory_order_relaxed), timeout) > turn.now()) {
      continue;
    }
    Destroy(turn, entry, DestroyReason::kAbandoned);
    ++reclaimed;
  }
  return reclaimed;
}

void Core::Tick() {
  Turn turn(mutex_, clock_);
  // Alarms that set alarms need not each ask to be woken.
  wake_at_ = TimePoint::min();
  while (!alarms_.empty() && alarms_.begin()->first <= turn.now()) {
    alarms_.extract(alarms_.begin()).mapped()(turn);
  }
  wake_at_ = kNever;
  RequestWake();
}

// `slot` names the alarm until it rings or is cancelled.
void Core::SetAlarm(std::optional<Alarms::iterator>& slot, TimePoint when, Alarm alarm) {
  CancelAlarm(slot);
  if (when == kNever) return;
  slot = alarms_.emplace(when, [&slot, alarm = std::move(alarm)](Turn& turn) mutable {
    slot.reset();
    alarm(turn);
  });
  RequestWake();
}

// Leaves the clock alone: a needless Tick() costs less than setting a timer for each borrow.
void Core::CancelAlarm(std::optional<Alarms::iterator>& slot) {
  if (slot) alarms_.erase(*slot);
  slot.reset();
}

void Core::RequestWake() {
  if (alarms_.empty() || alarms_.begin()->first >= wake_at_) return;
  wake_at_ = alarms_.begin()->first;
  clock_->WakeAt(wake_at_);
}

}  // namespace cistern::pool::core
