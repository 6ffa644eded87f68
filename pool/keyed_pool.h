#ifndef CISTERN_POOL_KEYED_POOL_H_
#define CISTERN_POOL_KEYED_POOL_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/functional/any_invocable.h"
#include "absl/functional/function_ref.h"
#include "absl/hash/hash.h"
#include "absl/status/statusor.h"
#include "pool/clock.h"
#include "pool/core/core.h"
#include "pool/core/driver.h"
#include "pool/factory.h"
#include "pool/failure.h"
#include "pool/lease.h"
#include "pool/options.h"
#include "pool/stats.h"

namespace cistern::pool {

// Names a borrow for Cancel(). The default value names none, and later borrows have greater ones.
enum class BorrowTicket : uint64_t {};

// An asynchronous pool of objects by key, after commons-pool2's GenericKeyedObjectPool.
// docs/pool.md describes its behaviour. `Key` is copyable, and works with absl::Hash and ==.
//
// Thread-safe, and never blocks. Each callback runs exactly once, outside the pool's lock, and may
// call the pool. It runs either before the call that took it returns, or on whichever thread frees
// an object, ends a factory step or calls Tick(). So any method may run callbacks and factory steps
// inline: hold no lock that they take.
//
// All Options must pass Validate(). A method that is given a key that is not in the pool does
// nothing, or fails with Failure::kClosed.
template <typename Key, typename Object>
class KeyedPool {
 public:
  using BorrowCallback = absl::AnyInvocable<void(absl::StatusOr<Lease<Object>>)>;

  struct KeyInfo {
    Key key;
    KeyStats stats;
  };
  struct ObjectInfo : ObjectStats {
    Key key;
    std::shared_ptr<Object> object;
  };

  // `factory` and `clock` outlive the pool. Neither is called before the first key or group is
  // added.
  KeyedPool(Factory<Key, Object>* factory, Clock* clock, const Options& options)
      : core_(std::make_shared<core::Core>(
            std::make_unique<core::FactoryDriver<Key, Object>>(factory), clock, options)) {}
  KeyedPool(const KeyedPool&) = delete;
  KeyedPool& operator=(const KeyedPool&) = delete;

  // Closes, and destroys every object, lent or not. Leases and factory steps may end later, but no
  // other thread may be ending one meanwhile. An object whose make ends later is just dropped.
  ~KeyedPool() { core_->Detach(); }

  // Sets max_total, and the options of groups that have none of their own. A raised limit serves
  // waiters at once; a lowered one destroys idle objects now and lent ones as they return.
  void SetOptions(const Options& options) { core_->SetOptions(options); }
  void SetGroupOptions(const std::string& group, const Options& options) {
    core_->SetGroupOptions(group, options);
  }
  // Forgets the group's own options. Its keys, if any, stay and follow the pool's options.
  void RemoveGroup(const std::string& group) { core_->SetGroupOptions(group, std::nullopt); }

  // False, and no change, if the key is already there or the pool is closed.
  bool AddKey(const Key& key, KeyTraits traits = {}) {
    const auto copy = std::make_shared<const Key>(key);
    return core_->AddKey(copy, Ref(*copy), std::move(traits));
  }
  // Fails the key's waiters, and destroys its idle objects now and its lent ones on return.
  void RemoveKey(const Key& key) { core_->RemoveKey(Ref(key)); }

  // Gives `done` a lease, a factory's status, or a status that FailureOf() knows. Borrowers are
  // served in order of arrival. max_wait bounds the wait for capacity; `deadline` also bounds the
  // wait for factory steps, which then go on for the good of the next borrower.
  //
  // A borrower with an `affinity` gets an idle object of that affinity if there is one. Otherwise
  // it is served like any other, and one is made for its next borrow if every limit leaves room.
  BorrowTicket Borrow(const Key& key, BorrowCallback done, TimePoint deadline = kNever,
                      Affinity affinity = kNoAffinity) {
    const core::KeyRef ref = Ref(key);
    if (core::Loan loan = core_->TryBorrow(ref, affinity)) {
      done(Lease<Object>(std::move(loan)));
      return {};
    }
    auto typed = [done = std::move(done)](absl::StatusOr<core::Loan> loan) mutable {
      if (!loan.ok()) return done(std::move(loan).status());
      done(Lease<Object>(*std::move(loan)));
    };
    return BorrowTicket{core_->Borrow(ref, std::move(typed), deadline, affinity)};
  }
  // Fails the borrow with Failure::kCancelled, unless its outcome is already decided.
  void Cancel(BorrowTicket ticket) { core_->Cancel(static_cast<uint64_t>(ticket)); }

  // Destroys the key's idle objects now, and the others when their loan, step or make ends. Also
  // ends its back-off.
  ClearResult Clear(const Key& key) { return core_->Clear(Ref(key), DestroyReason::kCleared); }
  // As Clear(), but destroys lent objects now too.
  ClearResult Revoke(const Key& key) { return core_->Clear(Ref(key), DestroyReason::kRevoked); }
  // Destroys an idle or lent object now, and any other when its step ends. False if it is gone, or
  // its make has not ended.
  bool Invalidate(ObjectId id, DestroyReason reason) { return core_->Invalidate(id, reason); }

  // Makes up to `count` objects, one by one, within every limit and whatever the back-off. Stops at
  // a failure. Yields how many it added, or the failure if that came first.
  void AddObjects(const Key& key, int count, absl::AnyInvocable<void(absl::StatusOr<int>)> done) {
    core_->AddObjects(Ref(key), count, std::move(done));
  }

  // Runs the evictor now on the keys that `filter` accepts: tests idle objects, reclaims abandoned
  // ones, and restores min_idle_per_key. `filter` runs under the lock and may not call the pool.
  void RunEviction(absl::FunctionRef<bool(const Key&)> filter,
                   absl::AnyInvocable<void(EvictionResult)> done) {
    core_->RunEviction([filter](const void* key) { return filter(AsKey(key)); }, std::move(done));
  }

  // A suspended key lends nothing: its borrowers queue for up to max_wait.
  void Suspend(const Key& key) { core_->SetSuspended(Ref(key), true); }
  void Resume(const Key& key) { core_->SetSuspended(Ref(key), false); }
  // From now on, a key that joins `group` starts suspended if `filter` accepts it. Replaces the
  // last filter, and does nothing to a group that has neither keys nor options. `filter` runs under
  // the lock and may not call the pool.
  void SuspendNewKeys(const std::string& group, std::function<bool(const Key&)> filter) {
    core_->SuspendNewKeys(
        group, [filter = std::move(filter)](const void* key) { return filter(AsKey(key)); });
  }

  // Sets the key's last_error, for a failure that no factory step saw. Starts no back-off.
  void NoteError(const Key& key, const absl::Status& cause) { core_->NoteError(Ref(key), cause); }

  // Does whatever is due. Call it as Clock::WakeAt() asks; further calls are harmless.
  void Tick() { core_->Tick(); }

  // Fails all waiters and later borrows, and destroys idle objects now and lent ones on return.
  void Close() { core_->Close(); }

  // Every key at one instant, by group and then in the order added.
  std::vector<KeyInfo> Stats() const {
    std::vector<KeyInfo> keys;
    core_->VisitKeys(
        [&](const void* key, KeyStats stats) { keys.push_back({AsKey(key), std::move(stats)}); });
    return keys;
  }

  // Every object at one instant, by id.
  std::vector<ObjectInfo> ListObjects() const {
    std::vector<ObjectInfo> objects;
    core_->VisitObjects(
        [&](const void* key, const ObjectStats& stats, const std::shared_ptr<void>& object) {
          objects.push_back({stats, AsKey(key), std::static_pointer_cast<Object>(object)});
        });
    return objects;
  }

 private:
  static const Key& AsKey(const void* key) { return *static_cast<const Key*>(key); }
  static core::KeyRef Ref(const Key& key) {
    return {&key, absl::Hash<Key>()(key),
            [](const void* a, const void* b) { return AsKey(a) == AsKey(b); }};
  }

  const std::shared_ptr<core::Core> core_;
};

}  // namespace cistern::pool

#endif  // CISTERN_POOL_KEYED_POOL_H_
