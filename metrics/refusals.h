#ifndef CISTERN_METRICS_REFUSALS_H_
#define CISTERN_METRICS_REFUSALS_H_

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

#include "base/errors.h"

namespace cistern::metrics {

// How many requests this process has refused for `reason` before it knew their client and cache.
// No cache's counters can hold these.
inline std::atomic<std::uint64_t>& RefusedRequests(Reason reason) {
  static std::array<std::atomic<std::uint64_t>, kReasonCount> counts{};
  return counts[static_cast<std::size_t>(reason)];
}

}  // namespace cistern::metrics

#endif  // CISTERN_METRICS_REFUSALS_H_
