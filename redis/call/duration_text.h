#ifndef CISTERN_REDIS_CALL_DURATION_TEXT_H_
#define CISTERN_REDIS_CALL_DURATION_TEXT_H_

#include <string>

#include "absl/time/time.h"
#include "pool/clock.h"

namespace cistern {

// "2s", "150ms": as a duration is written in the configuration.
inline std::string ToText(Duration span) { return absl::FormatDuration(absl::FromChrono(span)); }

}  // namespace cistern

#endif  // CISTERN_REDIS_CALL_DURATION_TEXT_H_
