#include "metrics/new_series.h"

#include <gtest/gtest.h>

#include <chrono>
#include <string>

namespace cistern::metrics {
namespace {

class NewSeriesTest : public testing::Test {
 protected:
  // One scrape that has the series, so many seconds after the start.
  bool IsZeroFor(const std::string& host, int second) {
    const bool zero = series_.StartsAtZero(1, {host, std::chrono::seconds(10)}, At(second));
    series_.EndScrape(At(second));
    return zero;
  }
  void ScrapeWithoutIt(int second) { series_.EndScrape(At(second)); }

 private:
  static TimePoint At(int second) { return TimePoint(std::chrono::seconds(second)); }

  NewSeries series_{At(0)};
};

TEST_F(NewSeriesTest, EachHostSeesZeroOnce) {
  ScrapeWithoutIt(3600);
  EXPECT_TRUE(IsZeroFor("a", 3630));
  EXPECT_TRUE(IsZeroFor("b", 3659));
  EXPECT_FALSE(IsZeroFor("a", 3660));
  EXPECT_FALSE(IsZeroFor("b", 3689));
}

TEST_F(NewSeriesTest, ServersBehindOneAddressShareTheTimeout) {
  EXPECT_TRUE(IsZeroFor("proxy", 1));
  EXPECT_TRUE(IsZeroFor("proxy", 10));
  EXPECT_FALSE(IsZeroFor("proxy", 16));
}

TEST_F(NewSeriesTest, AFirstScrapeLongAfterTheStartGetsTrueValues) {
  EXPECT_FALSE(IsZeroFor("a", 3600));
}

TEST_F(NewSeriesTest, AServerThatMovesSeesNoReset) {
  EXPECT_TRUE(IsZeroFor("before", 30));
  EXPECT_FALSE(IsZeroFor("before", 3600));
  EXPECT_FALSE(IsZeroFor("after", 3630));
}

TEST_F(NewSeriesTest, ASeriesThatComesBackIsNewAgain) {
  EXPECT_TRUE(IsZeroFor("a", 30));
  ScrapeWithoutIt(3600);
  EXPECT_TRUE(IsZeroFor("a", 3630));
}

TEST_F(NewSeriesTest, TheHostsAreLimited) {
  for (std::size_t i = 0; i < NewSeries::kMaxHosts; ++i) {
    EXPECT_TRUE(IsZeroFor(std::to_string(i), 1));
  }
  EXPECT_FALSE(IsZeroFor("one more", 1));
}

}  // namespace
}  // namespace cistern::metrics
