#ifndef CISTERN_CACHE_RECORDS_SLOW_CALL_LOG_H_
#define CISTERN_CACHE_RECORDS_SLOW_CALL_LOG_H_

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/call_context.h"
#include "cache/records/outcome.h"

namespace cistern::cache {

// Logs where the time of a slow call went. Lock-free.
class SlowCallLog {
 public:
  // When Redis stalls every call is slow, and the log must not become the next problem.
  static constexpr int kMaxLinesPerSecond = 10;

  struct SlowCall {
    const CallContext& call;
    std::string_view cache;
    Outcome outcome;
    Duration total;
    std::size_t request_bytes;
    std::size_t response_bytes;
    std::string trace_id;  // Empty for none.
  };

  // kOff for none.
  void SetThreshold(Duration threshold) { threshold_ = threshold; }

  // Whether a call, or a message of a stream, that began at `start` and ends now is worth a line.
  bool IsSlow(TimePoint start) const {
    const Duration threshold = threshold_;
    return threshold >= Duration::zero() && Now() - start > threshold;
  }
  void Write(const SlowCall& slow);

 private:
  std::atomic<Duration> threshold_ = kOff;
  std::atomic<std::int64_t> second_ = 0;
  std::atomic<int> lines_this_second_ = 0;
  std::atomic<std::uint64_t> left_out_ = 0;
};

}  // namespace cistern::cache

#endif  // CISTERN_CACHE_RECORDS_SLOW_CALL_LOG_H_
