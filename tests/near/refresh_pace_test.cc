#include "cache/claims/refresh_pace.h"

#include <gtest/gtest.h>

#include <string>

namespace cistern::cache {
namespace {

TEST(RefreshPaceTest, AKeyHasOneTryAtATimeAndThenPauses) {
  RefreshPace pace;
  TimePoint now;
  EXPECT_TRUE(pace.TryBegin("a", now));
  EXPECT_TRUE(pace.TryBegin("b", now));
  EXPECT_FALSE(pace.TryBegin("a", now += std::chrono::hours(1)));
  pace.End("a", now);
  EXPECT_FALSE(pace.TryBegin("a", now + RefreshPace::kPause / 2));
  EXPECT_TRUE(pace.TryBegin("a", now + RefreshPace::kPause));
}

TEST(RefreshPaceTest, AllKeysTogetherAreBounded) {
  RefreshPace pace;
  const TimePoint now;
  for (std::size_t i = 0; i < RefreshPace::kMostKeys; ++i) {
    ASSERT_TRUE(pace.TryBegin(std::to_string(i), now));
    pace.End(std::to_string(i), now);
  }
  EXPECT_FALSE(pace.TryBegin("another", now));
  EXPECT_TRUE(pace.TryBegin("another", now + RefreshPace::kPause));
}

}  // namespace
}  // namespace cistern::cache
