#ifndef CISTERN_SERVICE_RPC_ENGINE_TIMING_H_
#define CISTERN_SERVICE_RPC_ENGINE_TIMING_H_

#include <grpc/support/time.h>

#include <chrono>
#include <cstddef>

#include "base/clock.h"

namespace cistern::service::rpc {

// How long a caller may take to read one response, in a drain and once its stream has failed. The
// status cannot overtake that response, so past this time the call is cancelled.
inline constexpr auto kReadingTimeInDrain = std::chrono::seconds(1);
inline constexpr auto kReadingTimeAfterFailure = std::chrono::seconds(10);

// Added to either: a second for 4 MB.
inline Duration ReadingTimeFor(std::size_t bytes) {
  return static_cast<Duration::rep>(bytes) * std::chrono::nanoseconds(250);
}

// The deadline of a grpc::Alarm.
inline gpr_timespec FromNow(Duration delay) {
  // gRPC rounds any span up to a millisecond, and gives it to a timer thread.
  return delay > Duration::zero() ? gpr_time_from_nanos(delay.count(), GPR_TIMESPAN)
                                  : gpr_inf_past(GPR_CLOCK_MONOTONIC);
}

}  // namespace cistern::service::rpc

#endif  // CISTERN_SERVICE_RPC_ENGINE_TIMING_H_
