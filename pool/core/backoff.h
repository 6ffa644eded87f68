#ifndef CISTERN_POOL_CORE_BACKOFF_H_
#define CISTERN_POOL_CORE_BACKOFF_H_

#include <algorithm>
#include <chrono>

#include "absl/status/status.h"
#include "pool/clock.h"

namespace cistern::pool::core {

// When a key whose new objects fail may try another. Not thread-safe.
class Backoff {
 public:
  static constexpr Duration kFirstDelay = std::chrono::milliseconds(10);
  static constexpr Duration kMaxDelay = std::chrono::milliseconds(500);
  // Borrowers wait this long for a probe. Otherwise, of a burst that follows a recovery, all but
  // the first would get an error that is no longer true.
  static constexpr Duration kProbeGrace = std::chrono::milliseconds(250);

  bool failing() const { return !cause_.ok(); }
  const absl::Status& cause() const { return cause_; }

  // `making`: some new object has yet to succeed or fail.
  bool MayMake(TimePoint now, bool making) const {
    return !failing() || (!making && now >= retry_at_);
  }
  bool WorthWaiting(TimePoint now, bool making) const {
    return !failing() || (making ? now < grace_end_ : now >= retry_at_);
  }

  // Returns the end of the probe's grace.
  TimePoint StartProbe(TimePoint now) { return grace_end_ = now + kProbeGrace; }

  // `jitter` is in [0, 1], and takes up to half off the delay.
  void Fail(TimePoint now, const absl::Status& cause, double jitter) {
    cause_ = cause;
    grace_end_ = now;
    // Makes that fail together count once.
    if (now < retry_at_) return;
    delay_ = std::clamp(2 * delay_, kFirstDelay, kMaxDelay);
    retry_at_ = now + std::chrono::duration_cast<Duration>(delay_ * (1 - jitter / 2));
  }

  void Reset() { *this = Backoff(); }

 private:
  absl::Status cause_;
  Duration delay_{};
  TimePoint retry_at_ = TimePoint::min();
  TimePoint grace_end_;
};

}  // namespace cistern::pool::core

#endif  // CISTERN_POOL_CORE_BACKOFF_H_
