#ifndef CISTERN_POOL_FACTORY_H_
#define CISTERN_POOL_FACTORY_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>
#include <utility>

#include "absl/functional/any_invocable.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace cistern::pool {

// Unique within a pool, and never 0.
using ObjectId = uint64_t;

// What makes an object suit some borrowers better than others, such as the thread that it belongs
// to. Its values mean nothing to the pool.
using Affinity = int;
inline constexpr Affinity kNoAffinity = -1;

enum class DestroyReason {
  kEvicted,      // Idle for too long.
  kLifetime,     // Older than max_lifetime.
  kSurplus,      // Beyond max_idle_per_key, or beyond a limit that was lowered.
  kCapacity,     // Gave its place under max_total to another key.
  kActivation,   // Activate() failed.
  kValidation,   // Validate() failed.
  kPassivation,  // Passivate() failed.
  kBroken,       // IsBroken().
  kInvalidated,  // By its borrower or an operator.
  kAbandoned,    // Lent, and unused for remove_abandoned_timeout.
  kCleared,      // Clear().
  kRevoked,      // Revoke().
  kClosed,       // Its key was removed or the pool closed.
};

// Metric labels, in the order of the enum.
inline constexpr auto kDestroyReasonNames = std::to_array<std::string_view>(
    {"evicted", "lifetime", "surplus", "capacity", "activation", "validation", "passivation",
     "broken", "invalidated", "abandoned", "cleared", "revoked", "closed"});
static_assert(kDestroyReasonNames.size() == static_cast<size_t>(DestroyReason::kClosed) + 1);

constexpr std::string_view Name(DestroyReason reason) {
  return kDestroyReasonNames[static_cast<size_t>(reason)];
}

using StepCallback = absl::AnyInvocable<void(absl::Status)>;

// Makes, checks and destroys the objects of a KeyedPool. Called from any thread.
//
// The steps run outside the pool's lock, one at a time for an object, and may call the pool. Each
// calls `done` exactly once, inline or later on any thread, and must bound its own time. Its
// reference arguments stay valid until it returns. A step's status reaches the borrower and
// `last_error` whole, payloads included.
template <typename Key, typename Object>
class Factory {
 public:
  using MakeCallback = absl::AnyInvocable<void(absl::StatusOr<std::shared_ptr<Object>>)>;

  virtual ~Factory() = default;

  // Yields an error or an object that is not null.
  virtual void Make(const Key& key, ObjectId id, MakeCallback done) = 0;
  // What the pool calls, for a factory whose objects have affinities: the new one should have
  // `affinity`, unless that is kNoAffinity.
  virtual void MakeFor(const Key& key, ObjectId id, Affinity /*affinity*/, MakeCallback done) {
    Make(key, id, std::move(done));
  }
  // Before each loan, and before a test by the evictor.
  virtual void Activate(const Key& key, const std::shared_ptr<Object>& object,
                        StepCallback done) = 0;
  // When a test_on_* option or test_while_idle asks for it.
  virtual void Validate(const Key& key, const std::shared_ptr<Object>& object,
                        StepCallback done) = 0;
  // Before the object becomes idle.
  virtual void Passivate(const Key& key, const std::shared_ptr<Object>& object,
                         StepCallback done) = 0;
  // Called once for each object made. A revoked or abandoned object is still held by its lease:
  // shut it down in a way that its holder notices. The last reference may go on any thread.
  virtual void Destroy(const Key& key, std::shared_ptr<Object> object, DestroyReason reason) = 0;

  // These four run under the pool's lock: they must be quick, and may not call the pool.

  // A broken object is never lent, and is destroyed on return.
  virtual bool IsBroken(const Object& object) = 0;
  // False skips the step, and with it a second turn at the pool's lock.
  virtual bool NeedsActivate(const Object& /*object*/) { return true; }
  virtual bool NeedsPassivate(const Object& /*object*/) { return true; }
  // Asked once for each object. One with kNoAffinity suits every borrower.
  virtual Affinity AffinityOf(const Object& /*object*/) { return kNoAffinity; }
};

}  // namespace cistern::pool

#endif  // CISTERN_POOL_FACTORY_H_
