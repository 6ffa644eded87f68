#ifndef CISTERN_POOL_CORE_TURN_H_
#define CISTERN_POOL_CORE_TURN_H_

#include <optional>
#include <utility>
#include <vector>

#include "absl/functional/any_invocable.h"
#include "pool/clock.h"
#include "pool/mutex.h"

namespace cistern::pool::core {

// One holding of the pool's lock. Whatever would run foreign code is deferred as an effect, and
// the destructor runs the effects, in order, once it has unlocked.
class ABSL_SCOPED_LOCKABLE Turn {
 public:
  using Effect = absl::AnyInvocable<void()>;

  Turn(Mutex& mutex, const Clock* clock) ABSL_EXCLUSIVE_LOCK_FUNCTION(mutex)
      : mutex_(mutex), clock_(clock) {
    mutex.Lock();
  }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn() ABSL_UNLOCK_FUNCTION() {
    mutex_.Unlock();
    if (!effects_.empty()) RunEffects();
  }

  // Read on first use and then fixed, so that all of a turn's decisions agree.
  TimePoint now() {
    if (!now_) now_ = clock_->Now();
    return *now_;
  }

  void Defer(Effect effect) { effects_.push_back(std::move(effect)); }

 private:
  void RunEffects();

  Mutex& mutex_;
  const Clock* const clock_;
  std::optional<TimePoint> now_;
  std::vector<Effect> effects_;
};

}  // namespace cistern::pool::core

#endif  // CISTERN_POOL_CORE_TURN_H_
