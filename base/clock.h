#ifndef CISTERN_BASE_CLOCK_H_
#define CISTERN_BASE_CLOCK_H_

#include <chrono>
#include <string>

#include "absl/time/time.h"
#include "pool/clock.h"

namespace cistern {

inline TimePoint Now() { return std::chrono::steady_clock::now(); }

// "2s", "150ms": as a duration is written in the configuration.
inline std::string ToText(Duration span) { return absl::FormatDuration(absl::FromChrono(span)); }

}  // namespace cistern

#endif  // CISTERN_BASE_CLOCK_H_
