#ifndef CISTERN_CACHE_CLAIMS_POLL_PACE_H_
#define CISTERN_CACHE_CLAIMS_POLL_PACE_H_

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>

#include "pool/clock.h"

namespace cistern::cache {

// How often one cache may poll Redis for the keys whose claims others hold. It has no clock, and
// is not thread-safe.
class PollPace {
 public:
  static constexpr std::int64_t kMostPollsPerSecond = 8000;
  static constexpr std::int64_t kMostPollsAtOnce = 80;

  // The pause before a key's next poll, while callers wait for `keys` keys. `last` is zero at
  // first. Pauses double until the keys that have waited long take half of the rate between them,
  // which leaves the other half to keys that may be filled soon.
  static Duration NextPause(Duration last, std::size_t keys) {
    const Duration fair_pause = 2 * kSpacing * static_cast<std::int64_t>(keys);
    return std::clamp(2 * last, kFirstPause, std::max(kUsualPause, fair_pause));
  }

  // Counts a poll at `now`, unless that would pass the rate.
  [[nodiscard]] bool TryPoll(TimePoint now) {
    if (now < next_poll_) return false;
    next_poll_ = std::max(next_poll_, now - (kMostPollsAtOnce - 1) * kSpacing) + kSpacing;
    return true;
  }

 private:
  static constexpr Duration kSpacing = Duration(std::chrono::seconds(1)) / kMostPollsPerSecond;
  static constexpr Duration kFirstPause = std::chrono::milliseconds(2);
  static constexpr Duration kUsualPause = std::chrono::milliseconds(50);

  TimePoint next_poll_;  // In the past while some of the rate is saved up.
};

}  // namespace cistern::cache

#endif  // CISTERN_CACHE_CLAIMS_POLL_PACE_H_
