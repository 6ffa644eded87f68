// Shows that the checker can fail: on made-up histories, and on real ones with a planted fault.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/faults/history.h"
#include "tests/faults/trial.h"
#include "tests/support/service/fixtures.h"

namespace cistern::test {
namespace {

using testing::Contains;

class CheckerTest : public testing::Test {
 protected:
  using enum Event::Fate;
  using enum Event::Kind;

  // Each event ends before the next starts.
  void Add(Event event) {
    event.key = event.key.empty() ? "a" : event.key;
    event.start = Tick();
    event.end = Tick();
    history_.events.push_back(std::move(event));
  }
  Instant Tick() { return Instant(std::chrono::seconds(++ticks_)); }
  void ExpectOnly(const char* violation) {
    EXPECT_THAT(FindViolations(history_), ElementsAre(HasSubstr(violation)));
  }
  void ExpectNone() { EXPECT_THAT(FindViolations(history_), IsEmpty()); }

  History history_;
  int ticks_ = 0;
};

TEST_F(CheckerTest, FindsAValueOfAnotherKey) {
  Add({kSet, "b", "1"});
  Add({kGet, "a", "1"});
  ExpectOnly("another key");
}

TEST_F(CheckerTest, FindsARefusedWriteThatWasApplied) {
  Add({.kind = kSet, .tag = "1", .fate = kRefused});
  Add({.kind = kGet, .tag = "1"});
  ExpectOnly("refused write");
}

TEST_F(CheckerTest, LetsAnUnansweredWriteApplyLate) {
  Add({.kind = kSet, .tag = "1", .fate = kUnknown});
  Add({.kind = kSet, .tag = "2"});
  Add({.kind = kGet, .tag = "1"});
  ExpectNone();
  history_.events[0].fate = kDone;
  ExpectOnly("stale");
}

TEST_F(CheckerTest, HoldsCallsThatOverlapToTheOrderInWhichTheirCallerSentThem) {
  Add({.kind = kSet, .tag = "1"});
  Add({.kind = kSet, .tag = "2"});
  Add({.kind = kGet, .tag = "2"});
  Add({.kind = kSet, .tag = "3"});
  for (Event& event : history_.events) {
    event.start = history_.events.front().start;
    event.end = history_.events.back().end;
  }
  ExpectNone();
  history_.events[2].tag = "1";
  ExpectOnly("overtook");
  history_.events[2].tag = "3";
  ExpectOnly("sent later");
  history_.events[2].caller = 1;
  ExpectNone();
}

TEST_F(CheckerTest, AllowsALossOnlyForTheKeysAndTimeOfAFailover) {
  const Instant before = Tick();
  Add({.kind = kAppend, .tag = "1", .number = 1});
  history_.logs["a"] = {};
  ExpectOnly("lost");
  history_.failovers = {{before, Tick(), {"b"}}, {Tick(), Tick(), {"a"}}};
  ExpectOnly("lost");
  history_.failovers.push_back({before, Tick(), {"a"}});
  ExpectNone();
  history_.logs["a"] = {"1", "1"};
  ExpectOnly("twice");
}

TEST_F(CheckerTest, BoundsACounter) {
  Add({.kind = kIncrement, .number = 101});
  Add({.kind = kIncrement, .fate = kUnknown});
  Add({.kind = kIncrement, .fate = kRefused});
  history_.counters["a"] = {100, 102};
  ExpectNone();
  history_.counters["a"].last = 103;
  ExpectOnly("twice");
  history_.counters["a"].last = 100;
  ExpectOnly("lost");
}

TEST_F(CheckerTest, FindsAWriteThatOvertook) {
  Add({.kind = kAppend, .tag = "1", .number = 2});
  Add({.kind = kAppend, .tag = "2", .number = 1});
  history_.logs["a"] = {"2", "1"};
  ExpectOnly("overtook");
}

TEST_F(CheckerTest, FindsACallWithNoAnswer) {
  Add({.kind = kGet, .fate = kOverdue});
  ExpectOnly("deadline");
}

std::vector<std::string> ViolationsWith(Plant plant) {
  RedisServer redis;
  Trial trial(redis.url(), kLongTimeouts,
              {{&redis}, [&](const std::string&) -> RedisServer& { return redis; }},
              {.hash_tags = NumberedTags(8), .plant = plant});
  for (int i = 0; i < 3; ++i) trial.LetRun();
  return FindViolations(trial.Finish());
}

TEST(PlantedFaultTest, NoneIsFoundWhereThereIsNone) {
  EXPECT_THAT(ViolationsWith(Plant::kNone), IsEmpty());
}

TEST(PlantedFaultTest, ADoubleSendIsFound) {
  EXPECT_THAT(ViolationsWith(Plant::kDoubleSend), Contains(HasSubstr("applied twice")));
}

TEST(PlantedFaultTest, ASwappedReplyIsFound) {
  EXPECT_THAT(ViolationsWith(Plant::kSwappedReply), Contains(HasSubstr("another")));
}

}  // namespace
}  // namespace cistern::test
