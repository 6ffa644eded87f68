#ifndef CISTERN_POOL_CORE_STATE_H_
#define CISTERN_POOL_CORE_STATE_H_

// The records that Core keeps. All are guarded by its lock, except where noted.

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/functional/any_invocable.h"
#include "absl/status/statusor.h"
#include "pool/clock.h"
#include "pool/core/backoff.h"
#include "pool/core/driver.h"
#include "pool/core/loan.h"
#include "pool/core/turn.h"
#include "pool/options.h"
#include "pool/stats.h"

namespace cistern::pool::core {

class Core;
struct Partition;

// A negative limit is no limit.
constexpr bool Below(int count, int limit) { return limit < 0 || count < limit; }
constexpr bool Above(int count, int limit) { return limit >= 0 && count > limit; }

template <typename Container>
int Count(const Container& container) {
  return static_cast<int>(container.size());
}

// A key without its type. Does not own the key.
struct KeyRef {
  bool operator==(const KeyRef& other) const { return equal(key, other.key); }

  template <typename State>
  friend State AbslHashValue(State state, const KeyRef& ref) {
    return State::combine(std::move(state), ref.hash);
  }

  const void* key;
  size_t hash;
  bool (*equal)(const void*, const void*);
};

using Alarm = absl::AnyInvocable<void(Turn&)>;
using Alarms = std::multimap<TimePoint, Alarm>;
using LoanCallback = absl::AnyInvocable<void(absl::StatusOr<Loan>)>;
// Called once an object is next idle or lent (true), or is destroyed (false, or the step's error).
using RestCallback = absl::AnyInvocable<void(absl::StatusOr<bool>)>;
using Entries = std::list<std::shared_ptr<Entry>>;

// The factory steps that an object has yet to pass, in the order in which they run.
struct Plan {
  std::optional<Step> Next() {
    if (std::exchange(validate_first, false)) return Step::kValidate;
    if (std::exchange(activate, false)) return Step::kActivate;
    if (std::exchange(validate, false)) return Step::kValidate;
    if (std::exchange(passivate, false)) return Step::kPassivate;
    return std::nullopt;
  }

  bool validate_first = false;
  bool activate = false;
  bool validate = false;
  bool passivate = false;
};

// One object, from the start of its make until the last lease or step lets go of it.
struct Entry {
  bool in_step() const {
    return stats.state != ObjectState::kIdle && stats.state != ObjectState::kAllocated;
  }
  bool idle() const {
    return stats.state == ObjectState::kIdle || stats.state == ObjectState::kEviction;
  }
  bool Suits(Affinity wanted) const {
    return affinity == wanted || affinity == kNoAffinity || wanted == kNoAffinity;
  }
  template <typename Outcome>
  void Rest(Turn& turn, const Outcome& outcome) {
    if (on_rest == nullptr) return;
    turn.Defer([done = std::exchange(on_rest, nullptr), outcome]() mutable { done(outcome); });
  }

  // Fixed once made, like stats.id, so a lease reads them without the lock.
  std::shared_ptr<Core> core;
  std::shared_ptr<Partition> partition;
  std::shared_ptr<void> object;

  // Written by the lease without the lock.
  std::atomic<TimePoint> last_use{};
  std::atomic<bool> busy = false;

  Affinity affinity = kNoAffinity;  // Until it is made, the one asked for.
  Affinity borrower = kNoAffinity;  // That of its latest borrower.
  bool fresh = true;                // Has yet to pass its first plan.
  bool destroyed = false;
  Plan plan;
  Step step = Step::kActivate;        // The one under way, if in_step().
  std::optional<DestroyReason> doom;  // To be destroyed when its loan or step ends.
  Entries::iterator in_partition;     // Points to the reference that owns this entry.
  std::list<Entry*>::iterator in_pool;
  uint64_t generation = 0;
  uint64_t idle_serial = 0;
  TimePoint idle_since;
  double lifetime_share = 1;  // Of max_lifetime, so that objects do not all expire together.
  ObjectStats stats;
  RestCallback on_rest;
};

// A borrow that could not be answered at once.
struct Waiter {
  Partition* partition;
  uint64_t ticket;
  LoanCallback done;
  TimePoint start;
  TimePoint deadline;
  TimePoint patience;  // The end of its max_wait.
  Affinity affinity;
  // May not wait for capacity: it is past max_wait, or block_when_exhausted is off. It stays only
  // while an object is on its way to it or, within max_wait, on its way to the idle list.
  bool overdue = false;
  std::list<Waiter>::iterator position;
  std::optional<Alarms::iterator> alarm;
};

// The keys that share their options and eviction runs.
struct Group {
  Options options;  // In force: its own, or else the pool's.
  std::optional<Options> own_options;
  std::string name;
  std::function<bool(const void* key)> starts_suspended;      // May be null.
  std::map<uint64_t, std::shared_ptr<Partition>> partitions;  // By serial.
  // The serials of the key and the idle object that the evictor took last.
  std::pair<uint64_t, uint64_t> cursor;
  std::optional<Alarms::iterator> alarm;
};

// All that belongs to one key. Outlives the key's removal while it has entries.
//
// No object is promised to a particular waiter: whichever is ready first goes to the front of the
// queue. The first incoming() waiters are "covered", and the others are "unserved".
struct Partition : std::enable_shared_from_this<Partition> {
  const Options& options() const { return group->options; }
  int active() const { return Count(lent) + Count(in_transit); }
  int total() const { return Count(idle) + active() + making; }
  bool HasRoom() const { return Below(total(), options().max_total_per_key); }
  int incoming() const { return suspended ? 0 : validating + making; }
  int unserved() const { return Count(waiters) - incoming(); }
  // A waiter would take an object that is here now over one that is still being made.
  bool WantsObject() const { return !suspended && Count(waiters) > validating; }

  Duration OldestLeaseAge(TimePoint now) const {
    return lent.empty() ? Duration::zero() : now - *lent.front()->stats.last_borrow_time;
  }

  // The idle object to lend next, passing over those under test; null if there is none. One that
  // does not suit `affinity` is the last resort.
  Entry* NextIdle(Affinity affinity = kNoAffinity) const;
  // Whether `affinity` has more borrowers, waiting or served, than objects and makes.
  bool Lacks(Affinity affinity) const;
  // What a new object for the waiters should suit. REQUIRES: there is a waiter.
  Affinity AffinityToMake() const;

  std::shared_ptr<Group> group;
  Entries idle;  // In order of return.
  Entries lent;  // In order of borrowing.
  Entries in_transit;
  std::list<Waiter> waiters;
  int making = 0;
  std::vector<Affinity> making_for;     // Of each make that was asked for an affinity.
  int validating = 0;                   // Entries in ObjectState::kValidation.
  int fresh = 0;                        // Makes, and entries that are fresh.
  int overdue = 0;                      // Waiters that are overdue.
  std::atomic<bool> suspended = false;  // Leases read it without the lock.
  bool closed = false;
  bool used = false;            // Has had a borrower.
  uint64_t starved_ticket = 0;  // Its key in Core::starved_, or 0.
  KeyTraits traits;
  KeyStats stats;  // The counters; gauges are filled in on demand.
  Backoff backoff;
  std::optional<Alarms::iterator> probe_alarm;
  uint64_t serial = 0;
  uint64_t generation = 0;          // Dooms the makes that were under way at a Clear().
  std::shared_ptr<const void> key;  // Fixed.
};

}  // namespace cistern::pool::core

#endif  // CISTERN_POOL_CORE_STATE_H_
