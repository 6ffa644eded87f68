#ifndef CISTERN_POOL_HISTOGRAM_H_
#define CISTERN_POOL_HISTOGRAM_H_

#include <array>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "pool/clock.h"

namespace cistern {

// Upper bounds in seconds, for anything from a loopback round trip to a timeout.
inline constexpr auto kDurationBounds =
    std::to_array({0.00005, 0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1,
                   0.25, 0.5, 1.0, 2.5, 5.0, 10.0});
// Upper bounds for counts, such as the commands in one write.
inline constexpr auto kSizeBounds =
    std::to_array<double>({1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096});

constexpr double ToSeconds(Duration span) { return std::chrono::duration<double>(span).count(); }

// The index of the first bound that `value` does not exceed; bounds.size() if there is none.
constexpr size_t BucketOf(std::span<const double> bounds, double value) {
  size_t bucket = 0;
  while (bucket < bounds.size() && value > bounds[bucket]) ++bucket;
  return bucket;
}

// A histogram as a plain value. Not thread-safe.
struct HistogramSnapshot {
  static HistogramSnapshot Empty(std::span<const double> bounds) {
    return {.bounds = bounds, .counts = std::vector<uint64_t>(bounds.size() + 1)};
  }

  // For an owner that already holds a lock. REQUIRES: `counts` is not empty.
  void Observe(double value) {
    ++counts[BucketOf(bounds, value)];
    ++count;
    sum += value;
  }

  // REQUIRES: both have the same bounds, or either is default-constructed.
  HistogramSnapshot& operator+=(const HistogramSnapshot& other);

  std::span<const double> bounds;
  // Per bucket, not cumulative. One longer than `bounds`: the last counts what exceeds them all.
  std::vector<uint64_t> counts;
  uint64_t count = 0;
  double sum = 0;
};

// Counts observations in fixed buckets. Thread-safe and lock-free.
class Histogram {
 public:
  // `bounds` ascend, are inclusive, and outlive the histogram and its snapshots.
  explicit Histogram(std::span<const double> bounds);

  void Observe(double value);
  void Observe(Duration span) { Observe(ToSeconds(span)); }

  // `count` always equals the total of `counts`; `sum` may be off by observations under way.
  HistogramSnapshot Snapshot() const;

 private:
  std::span<const double> bounds_;
  std::vector<std::atomic<uint64_t>> counts_;
  std::atomic<double> sum_ = 0;
};

}  // namespace cistern

#endif  // CISTERN_POOL_HISTOGRAM_H_
