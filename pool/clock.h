#ifndef CISTERN_POOL_CLOCK_H_
#define CISTERN_POOL_CLOCK_H_

#include <chrono>

namespace cistern {

using Duration = std::chrono::nanoseconds;
using TimePoint = std::chrono::steady_clock::time_point;

// As a setting: no limit, or off. Any negative duration means the same.
inline constexpr Duration kOff{-1};
inline constexpr TimePoint kNever = TimePoint::max();

// `span` after `start`; kNever if `span` is off or reaches past the end of time.
constexpr TimePoint After(TimePoint start, Duration span) {
  return span < Duration::zero() || span >= kNever - start ? kNever : start + span;
}

namespace pool {

// The pool's only source of time. Called from any thread, perhaps under the pool's lock, so
// neither method may call the pool.
class Clock {
 public:
  virtual ~Clock() = default;

  virtual TimePoint Now() const = 0;

  // Asks for one call of the pool's Tick() at `when` or soon after. Replaces the last request.
  virtual void WakeAt(TimePoint when) = 0;
};

}  // namespace pool
}  // namespace cistern

#endif  // CISTERN_POOL_CLOCK_H_
