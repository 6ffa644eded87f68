#include <algorithm>
#include <cmath>
#include <random>
#include <vector>

#include "bench/load/histogram.h"
#include "bench/load/options.h"
#include "bench/load/workload.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace cistern::bench {
namespace {

TEST(Histogram, IsZeroWhenEmptyAndExactAtTheTop) {
  Histogram histogram;
  EXPECT_EQ(histogram.Percentile(99), Duration::zero());
  histogram.Record(Duration::zero());
  histogram.Record(Duration(123'456));
  EXPECT_EQ(histogram.Percentile(100), Duration(123'456));
}

TEST(Histogram, StaysWithinHalfAPercentOfASortedList) {
  std::mt19937 random(1);
  std::uniform_real_distribution exponent(0.0, 11.0);
  Histogram histogram;
  std::vector<int64_t> sorted(1000);
  for (int64_t& nanoseconds : sorted) {
    nanoseconds = static_cast<int64_t>(std::pow(10, exponent(random)));
    histogram.Record(Duration(nanoseconds));
  }
  std::ranges::sort(sorted);
  for (int rank = 1; rank <= 1000; ++rank) {
    const int64_t exact = sorted[rank - 1];
    const int64_t estimate = histogram.Percentile(rank / 10.0).count();
    ASSERT_GE(estimate, exact) << rank;
    ASSERT_LE(estimate, exact + exact / 200) << rank;
  }
}

TEST(ParseMix, ReadsWeights) {
  EXPECT_EQ(ParseMix("get"), (Mix{1, 0, 0, 0}));
  EXPECT_EQ(ParseMix("incr=2, get = 9,del=0"), (Mix{9, 0, 0, 2}));
  for (const char* bad : {"", "9:1", "get=0", "get=-1,set", "get=x", "get,get", "put=1"}) {
    EXPECT_THROW(ParseMix(bad), cli::UsageError) << bad;
  }
}

// How often each of 100 keys comes up in 100,000 draws.
std::vector<int> DrawKeys(Distribution distribution) {
  const LoadOptions options = {.distribution = distribution, .keys = 100};
  Workload workload(options);
  Workload::Random random(1);
  std::vector<int> counts(100);
  for (int i = 0; i < 100'000; ++i) ++counts.at(workload.NextKeyIndex(random));
  return counts;
}

TEST(Workload, FollowsItsDistribution) {
  EXPECT_THAT(DrawKeys(Distribution::kSequential), ::testing::Each(1000));
  for (const int count : DrawKeys(Distribution::kUniform)) EXPECT_NEAR(count, 1000, 150);
  // The weights of 100 keys at exponent 0.99 add up to 5.295.
  const std::vector<int> zipf = DrawKeys(Distribution::kZipf);
  EXPECT_NEAR(zipf[0], 18'886, 600);
  EXPECT_NEAR(zipf[9], 1'933, 200);
}

TEST(Workload, FollowsItsMix) {
  const LoadOptions options = {.mix = {9, 0, 0, 1}};
  const Workload workload(options);
  Workload::Random random(1);
  Mix counts{};
  for (int i = 0; i < 10'000; ++i) ++counts[static_cast<int>(workload.NextKind(random))];
  EXPECT_NEAR(counts[0], 9000, 150);
  EXPECT_EQ(counts[0] + counts[3], 10'000);
}

}  // namespace
}  // namespace cistern::bench
