#ifndef CISTERN_POOL_CORE_CORE_H_
#define CISTERN_POOL_CORE_CORE_H_

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/any_invocable.h"
#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "pool/clock.h"
#include "pool/core/driver.h"
#include "pool/core/loan.h"
#include "pool/core/state.h"
#include "pool/core/turn.h"
#include "pool/failure.h"
#include "pool/options.h"
#include "pool/stats.h"

namespace cistern::pool::core {

// A KeyedPool without its types; keyed_pool.h has the contract. Entries and factory steps share
// ownership of it, so it may outlive the KeyedPool, the factory and the clock: see Detach().
//
// Each public method is one Turn at the lock. A turn that frees anything, or adds a waiter, ends
// in Settle(), the one place where waiters meet capacity. So between turns:
//   - no waiter is unserved while its key has a usable idle object;
//   - a key that could make an object for a waiter but for max_total is in `starved_`;
//   - `starved_` is empty unless the pool is at max_total with no usable idle object.
class Core : public std::enable_shared_from_this<Core> {
 public:
  using KeyFilter = absl::FunctionRef<bool(const void* key)>;
  using AddCallback = absl::AnyInvocable<void(absl::StatusOr<int>)>;
  using EvictionCallback = absl::AnyInvocable<void(EvictionResult)>;

  Core(std::unique_ptr<Driver> driver, Clock* clock, const Options& options);

  // borrowing.cc
  // Empty unless an idle object can be lent with no factory step and no queue.
  Loan TryBorrow(const KeyRef& key);
  uint64_t Borrow(const KeyRef& key, LoanCallback done, TimePoint deadline);
  void Cancel(uint64_t ticket);

  // lifecycle.cc
  void Return(Entry& entry);
  bool Invalidate(ObjectId id, DestroyReason reason);
  void MarkUsed(Entry& entry) const;

  // maintenance.cc
  void AddObjects(const KeyRef& key, int count, AddCallback done);
  void RunEviction(KeyFilter filter, EvictionCallback done);
  void Tick();

  // control.cc
  void SetOptions(const Options& options);
  void SetGroupOptions(const std::string& name, const std::optional<Options>& options);
  bool AddKey(std::shared_ptr<const void> owner, const KeyRef& key, KeyTraits traits);
  void RemoveKey(const KeyRef& key);
  ClearResult Clear(const KeyRef& key, DestroyReason reason);
  void SetSuspended(const KeyRef& key, bool suspended);
  void SuspendNewKeys(const std::string& group, std::function<bool(const void* key)> filter);
  void NoteError(const KeyRef& key, const absl::Status& cause);
  void Close();
  // Closes, destroys every object, and never again calls the factory or the clock.
  void Detach();
  // Both call `visit` under the lock.
  void VisitKeys(absl::FunctionRef<void(const void* key, KeyStats)> visit);
  void VisitObjects(
      absl::FunctionRef<void(const void* key, const ObjectStats&, const std::shared_ptr<void>&)>
          visit);

 private:
  struct Fill;
  struct EvictionRun;
  struct Sweep;

  // All that follows REQUIRES the lock, but for methods that take a turn of their own.

  // borrowing.cc
  void Settle(Turn& turn, Partition& partition);
  void LendIdle(Turn& turn, Partition& partition);
  void UpdateStarved(Turn& turn, Partition& partition);
  void FeedStarved(Turn& turn);
  bool DestroyOldestIdle(Turn& turn, int count, DestroyReason reason);
  void RefuseHopeless(Turn& turn, Partition& partition);
  int ComingFree(const Partition& partition) const;
  void AwaitAlarm(Waiter& waiter, TimePoint when);
  void OnWaiterAlarm(Turn& turn, Waiter& waiter);
  void MarkOverdue(Waiter& waiter);
  void Grant(Turn& turn, Entry& entry);
  Loan Lend(Turn& turn, Entry& entry, Duration waited);
  void Refuse(Turn& turn, Waiter& waiter, Failure failure);
  void Dismiss(Turn& turn, Waiter& waiter, absl::Status status);
  LoanCallback Dequeue(Waiter& waiter);
  std::string Explain(Turn& turn, const Waiter& waiter, Failure failure) const;

  // lifecycle.cc
  void StartMake(Turn& turn, Partition& partition, RestCallback on_rest);
  void OnMade(const std::shared_ptr<Entry>& entry, TimePoint start, Made made);  // Takes a turn.
  void OnStepDone(Entry& entry, absl::Status status);                            // Takes a turn.
  void Begin(Turn& turn, Entry& entry, ObjectState state, Plan plan);
  void Advance(Turn& turn, Entry& entry);
  void Park(Turn& turn, Entry& entry);
  void Move(Entry& entry, ObjectState state);
  void NoteFailure(Turn& turn, const Entry& entry, const absl::Status& cause);
  std::optional<DestroyReason> Unfit(Turn& turn, const Entry& entry) const;
  bool Condemn(Turn& turn, Entry& entry, DestroyReason reason);
  void Destroy(Turn& turn, Entry& entry, DestroyReason reason,
               const absl::Status& cause = absl::OkStatus());

  // maintenance.cc
  void Refill(Turn& turn, Partition& partition, AddCallback done = nullptr);
  void ContinueFill(Turn& turn, std::unique_ptr<Fill> fill);
  void ScheduleEviction(Turn& turn, Group& group);
  void Evict(Turn& turn, Group& group, KeyFilter filter, const std::shared_ptr<EvictionRun>& run);
  void ContinueSweep(Turn& turn, std::unique_ptr<Sweep> sweep);
  int ReclaimAbandoned(Turn& turn, Partition& partition);
  void SetAlarm(std::optional<Alarms::iterator>& slot, TimePoint when, Alarm alarm);
  void CancelAlarm(std::optional<Alarms::iterator>& slot);
  void RequestWake();

  // control.cc
  Partition* Find(const KeyRef& key) const;
  const std::shared_ptr<Group>& FindOrAddGroup(Turn& turn, const std::string& name);
  void DropIfUnused(const std::string& name);
  void Reconfigure(Turn& turn);
  void Trim(Turn& turn, Partition& partition);
  void CloseAll(Turn& turn);
  void ClosePartition(Turn& turn, Partition& partition);
  ClearResult Flush(Turn& turn, Partition& partition, DestroyReason reason);
  absl::Status ClosedStatus() const;

  double RandomShare() { return std::uniform_real_distribution()(random_); }
  bool HasRoom() const { return Below(total_, defaults_.max_total); }
  bool OverLimit(const Partition& partition) const {
    return Above(total_, defaults_.max_total) ||
           Above(partition.total(), partition.options().max_total_per_key);
  }

  const std::unique_ptr<Driver> driver_;
  Clock* const clock_;
  std::atomic<bool> detached_ = false;

  std::mutex mutex_;
  Options defaults_;
  bool closed_ = false;
  int total_ = 0;      // Objects and makes, those of removed keys included.
  int returning_ = 0;  // Entries in ObjectState::kReturning.
  int overdue_ = 0;    // Waiters that are overdue.
  ObjectId last_object_id_ = 0;
  uint64_t last_serial_ = 0;  // Orders keys, waiters and spells of idleness.
  std::minstd_rand random_{std::random_device()()};

  absl::flat_hash_map<KeyRef, Partition*> partitions_;  // Owned by their groups.
  std::map<std::string, std::shared_ptr<Group>> groups_;
  std::map<ObjectId, Entry*> entries_;  // Owned by their partitions.
  // Each entry has a node in one of these; `idle_` is in order of return.
  std::list<Entry*> idle_;
  std::list<Entry*> not_idle_;
  absl::flat_hash_map<uint64_t, Waiter*> waiters_;  // By ticket.
  std::map<uint64_t, Partition*> starved_;          // By the first ticket that is unserved.
  Alarms alarms_;
  TimePoint wake_at_ = kNever;
};

}  // namespace cistern::pool::core

#endif  // CISTERN_POOL_CORE_CORE_H_
