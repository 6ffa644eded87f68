#include "bench/load/histogram.h"

#include <algorithm>
#include <cmath>

namespace cistern::bench {
namespace {

// Bucket i holds the latencies up to kGrowth^i nanoseconds that the one before does not.
constexpr double kGrowth = 1.005;

size_t BucketOf(Duration latency) {
  const double nanoseconds = std::max(1.0, static_cast<double>(latency.count()));
  return static_cast<size_t>(std::ceil(std::log(nanoseconds) / std::log(kGrowth)));
}

}  // namespace

Histogram::Histogram() : buckets_(BucketOf(Duration::max()) + 1) {}

void Histogram::Record(Duration latency) {
  ++buckets_[BucketOf(latency)];
  ++count_;
  max_ = std::max(max_, latency);
}

Duration Histogram::Percentile(double percent) const {
  // The margin keeps 99.9% of 1000 at rank 999, whichever way the product rounds.
  const double rank = std::max(1.0, percent * static_cast<double>(count_) / 100 - 1e-6);
  int64_t seen = 0;
  for (size_t i = 0; i < buckets_.size(); ++i) {
    seen += buckets_[i];
    if (static_cast<double>(seen) < rank) continue;
    return std::min(max_, Duration(static_cast<int64_t>(std::pow(kGrowth, i))));
  }
  return {};
}

}  // namespace cistern::bench
