#ifndef CISTERN_POOL_CORE_CORE_H_
#define CISTERN_POOL_CORE_CORE_H_

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <list>
#include <map>
#include <memory>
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
#include "pool/mutex.h"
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
  Loan TryBorrow(const KeyRef& key, Affinity affinity);
  uint64_t Borrow(const KeyRef& key, LoanCallback done, TimePoint deadline, Affinity affinity);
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

  // borrowing.cc
  void Settle(Turn& turn, Partition& partition) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void LendIdle(Turn& turn, Partition& partition) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void UpdateStarved(Turn& turn, Partition& partition) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void FeedStarved(Turn& turn) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  bool DestroyOldestIdle(Turn& turn, int count, DestroyReason reason)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void RefuseHopeless(Turn& turn, Partition& partition) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  int ComingFree(const Partition& partition) const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void AwaitAlarm(Waiter& waiter, TimePoint when) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void OnWaiterAlarm(Turn& turn, Waiter& waiter) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void MarkOverdue(Waiter& waiter) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Grant(Turn& turn, Entry& entry) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  Loan Lend(Turn& turn, Entry& entry, Affinity borrower, Duration waited)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void MakeIfLacking(Turn& turn, Partition& partition, Affinity affinity)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Refuse(Turn& turn, Waiter& waiter, Failure failure) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Dismiss(Turn& turn, Waiter& waiter, absl::Status status)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  LoanCallback Dequeue(Waiter& waiter) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  std::string Explain(Turn& turn, const Waiter& waiter, Failure failure) const
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  // lifecycle.cc
  void StartMake(Turn& turn, Partition& partition, Affinity affinity, RestCallback on_rest)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void OnMade(const std::shared_ptr<Entry>& entry, TimePoint start, Made made)
      ABSL_LOCKS_EXCLUDED(mutex_);
  void OnStepDone(Entry& entry, absl::Status status) ABSL_LOCKS_EXCLUDED(mutex_);
  void Begin(Turn& turn, Entry& entry, ObjectState state, Plan plan)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Advance(Turn& turn, Entry& entry) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Park(Turn& turn, Entry& entry) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Move(Entry& entry, ObjectState state) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void NoteFailure(Turn& turn, const Entry& entry, const absl::Status& cause)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  std::optional<DestroyReason> Unfit(Turn& turn, const Entry& entry) const
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  bool Condemn(Turn& turn, Entry& entry, DestroyReason reason)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Destroy(Turn& turn, Entry& entry, DestroyReason reason,
               const absl::Status& cause = absl::OkStatus()) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  // maintenance.cc
  void Refill(Turn& turn, Partition& partition, AddCallback done = nullptr)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void ContinueFill(Turn& turn, std::unique_ptr<Fill> fill) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void ScheduleEviction(Turn& turn, Group& group) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Evict(Turn& turn, Group& group, KeyFilter filter, const std::shared_ptr<EvictionRun>& run)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void ContinueSweep(Turn& turn, std::unique_ptr<Sweep> sweep)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  int ReclaimAbandoned(Turn& turn, Partition& partition) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void SetAlarm(std::optional<Alarms::iterator>& slot, TimePoint when, Alarm alarm)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void CancelAlarm(std::optional<Alarms::iterator>& slot) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void RequestWake() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  // control.cc
  Partition* Find(const KeyRef& key) const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  const std::shared_ptr<Group>& FindOrAddGroup(Turn& turn, const std::string& name)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void DropIfUnused(const std::string& name) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Reconfigure(Turn& turn) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Trim(Turn& turn, Partition& partition) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void CloseAll(Turn& turn) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void ClosePartition(Turn& turn, Partition& partition) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  ClearResult Flush(Turn& turn, Partition& partition, DestroyReason reason)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  absl::Status ClosedStatus() const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  double RandomShare() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    return std::uniform_real_distribution()(random_);
  }
  bool HasRoom() const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    return Below(total_, defaults_.max_total);
  }
  bool OverLimit(const Partition& partition) const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    return Above(total_, defaults_.max_total) ||
           Above(partition.total(), partition.options().max_total_per_key);
  }

  const std::unique_ptr<Driver> driver_;
  Clock* const clock_;
  std::atomic<bool> detached_ = false;

  Mutex mutex_;
  Options defaults_ ABSL_GUARDED_BY(mutex_);
  bool closed_ ABSL_GUARDED_BY(mutex_) = false;
  int total_ ABSL_GUARDED_BY(mutex_) = 0;      // Objects and makes, those of removed keys included.
  int returning_ ABSL_GUARDED_BY(mutex_) = 0;  // Entries in ObjectState::kReturning.
  int overdue_ ABSL_GUARDED_BY(mutex_) = 0;    // Waiters that are overdue.
  ObjectId last_object_id_ ABSL_GUARDED_BY(mutex_) = 0;
  uint64_t last_serial_ ABSL_GUARDED_BY(mutex_) =
      0;  // Orders keys, waiters and spells of idleness.
  std::minstd_rand random_ ABSL_GUARDED_BY(mutex_){std::random_device()()};

  absl::flat_hash_map<KeyRef, Partition*> partitions_
      ABSL_GUARDED_BY(mutex_);  // Owned by their groups.
  std::map<std::string, std::shared_ptr<Group>> groups_ ABSL_GUARDED_BY(mutex_);
  std::map<ObjectId, Entry*> entries_ ABSL_GUARDED_BY(mutex_);  // Owned by their partitions.
  // Each entry has a node in one of these; `idle_` is in order of return.
  std::list<Entry*> idle_ ABSL_GUARDED_BY(mutex_);
  std::list<Entry*> not_idle_ ABSL_GUARDED_BY(mutex_);
  absl::flat_hash_map<uint64_t, Waiter*> waiters_ ABSL_GUARDED_BY(mutex_);  // By ticket.
  std::map<uint64_t, Partition*> starved_
      ABSL_GUARDED_BY(mutex_);  // By the first ticket that is unserved.
  Alarms alarms_ ABSL_GUARDED_BY(mutex_);
  TimePoint wake_at_ ABSL_GUARDED_BY(mutex_) = kNever;
};

}  // namespace cistern::pool::core

#endif  // CISTERN_POOL_CORE_CORE_H_
