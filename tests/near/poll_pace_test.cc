#include "cache/claims/poll_pace.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <chrono>
#include <vector>

namespace cistern::cache {
namespace {

using namespace std::chrono_literals;

TEST(PollPaceTest, PausesDoubleUpToWhatTheNumberOfKeysAllows) {
  std::vector<Duration> pauses = {PollPace::NextPause({}, 200)};
  while (pauses.size() < 7) pauses.push_back(PollPace::NextPause(pauses.back(), 200));
  EXPECT_THAT(pauses, testing::ElementsAre(2ms, 4ms, 8ms, 16ms, 32ms, 50ms, 50ms));

  EXPECT_EQ(PollPace::NextPause({}, 5000), 2ms);
  EXPECT_EQ(PollPace::NextPause(1s, 5000), 1250ms);
  EXPECT_EQ(PollPace::NextPause(1s, 1), 50ms);
}

TEST(PollPaceTest, AllowsOneBurstAndThenTheRate) {
  PollPace pace;
  const auto polls_at = [&](TimePoint now) {
    int polls = 0;
    while (pace.TryPoll(now)) ++polls;
    return polls;
  };
  TimePoint now(1h);
  EXPECT_EQ(polls_at(now), PollPace::kMostPollsAtOnce);
  int polls = 0;
  for (int tick = 0; tick < 1000; ++tick) polls += polls_at(now += 1ms);
  EXPECT_EQ(polls, PollPace::kMostPollsPerSecond);
  EXPECT_EQ(polls_at(now + 1h), PollPace::kMostPollsAtOnce);
}

}  // namespace
}  // namespace cistern::cache
