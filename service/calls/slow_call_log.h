#ifndef CISTERN_SERVICE_CALLS_SLOW_CALL_LOG_H_
#define CISTERN_SERVICE_CALLS_SLOW_CALL_LOG_H_

#include <atomic>
#include <cstdint>
#include <string>

#include "absl/status/status.h"
#include "base/call_context.h"
#include "cache/cache.h"
#include "pool/clock.h"
#include "service/rpc/call.h"

namespace cistern::service {

// The trace id in the call's W3C `traceparent` header; empty if it has no valid one.
std::string TraceIdOf(const rpc::Call& call);

// Logs where the time of a slow call went. Lock-free.
class SlowCallLog {
 public:
  // When Redis stalls every call is slow, and the log must not become the next problem.
  static constexpr int kMaxLinesPerSecond = 10;

  // kOff for none.
  void SetThreshold(Duration threshold) { threshold_ = threshold; }

  // Whether a call, or a step of a stream, that began at `start` and ends now is worth a line.
  bool IsSlow(TimePoint start) const {
    const Duration threshold = threshold_;
    return threshold >= Duration::zero() && Now() - start > threshold;
  }
  void Write(TimePoint start, const cache::Grant& grant, const CallContext& context,
             const absl::Status& outcome, const std::string& trace_id);

 private:
  std::atomic<Duration> threshold_ = kOff;
  std::atomic<std::int64_t> second_ = 0;
  std::atomic<int> lines_this_second_ = 0;
  std::atomic<std::uint64_t> left_out_ = 0;
};

}  // namespace cistern::service

#endif  // CISTERN_SERVICE_CALLS_SLOW_CALL_LOG_H_
