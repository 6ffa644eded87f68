#ifndef CISTERN_BENCH_LOAD_HISTOGRAM_H_
#define CISTERN_BENCH_LOAD_HISTOGRAM_H_

#include <cstdint>
#include <vector>

#include "cli/text/units.h"

namespace cistern::bench {

using cli::Duration;

// Latencies in fixed memory. Not thread-safe.
class Histogram {
 public:
  Histogram();

  void Record(Duration latency);

  // The latency that `percent` of those recorded do not exceed: never less than the exact one, and
  // at most 0.5% more. Zero if there are none.
  Duration Percentile(double percent) const;

 private:
  std::vector<int64_t> buckets_;
  int64_t count_ = 0;
  Duration max_{};
};

}  // namespace cistern::bench

#endif  // CISTERN_BENCH_LOAD_HISTOGRAM_H_
