#ifndef CISTERN_POOL_CORE_TURN_H_
#define CISTERN_POOL_CORE_TURN_H_

#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "absl/functional/any_invocable.h"
#include "pool/clock.h"

namespace cistern::pool::core {

// One holding of the pool's lock. Whatever would run foreign code is deferred as an effect, and
// the destructor runs the effects, in order, once it has unlocked.
class Turn {
 public:
  using Effect = absl::AnyInvocable<void()>;

  Turn(std::mutex& mutex, const Clock* clock) : mutex_(mutex), clock_(clock) { mutex_.lock(); }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn() {
    mutex_.unlock();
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

  std::mutex& mutex_;
  const Clock* const clock_;
  std::optional<TimePoint> now_;
  std::vector<Effect> effects_;
};

}  // namespace cistern::pool::core

#endif  // CISTERN_POOL_CORE_TURN_H_
