#include <functional>

#include "tests/support/service/fixtures.h"

namespace cistern::test {
namespace {

class UnblockTest : public RelayedFixture {
 protected:
  // Stops Cistern while a consumer waits on an empty stream, and gives that call's outcome.
  CallStatus StopWhileBlocked(const std::function<void()>& before_the_stop = [] {}) {
    redis_.Command("XGROUP", "CREATE", "jobs", "g", "$", "MKSTREAM");
    auto read = InBackground([&] {
      return cistern_.Execute(
          {"XREADGROUP", "GROUP", "g", "c", "BLOCK", "0", "STREAMS", "jobs", ">"});
    });
    EXPECT_TRUE(WaitUntil([&] { return redis_.Info("blocked_clients") == "1"; }));
    before_the_stop();
    EXPECT_EQ(cistern_.Stop(), 0);
    EXPECT_THAT(cistern_.log(), Not(HasSubstr("cutting off")));
    return read.get();
  }
};

TEST_F(UnblockTest, ABlockedCommandThatTookNothingIsToldOfTheShutdown) {
  EXPECT_THAT(StopWhileBlocked(), FailsWith("SHUTTING_DOWN"));
}

TEST_F(UnblockTest, TheOutcomeIsUnknownIfRedisForbidsUnblocking) {
  redis_.Command("ACL", "SETUSER", "default", "-@dangerous", "+info");
  EXPECT_THAT(StopWhileBlocked(), FailsWith("OUTCOME_UNKNOWN"));
}

TEST_F(UnblockTest, NobodyIsUnblockedOnAnotherServerAtTheSameAddress) {
  SKIP_ON_REDIS_6("counts of subcommands");
  RedisServer other;
  EXPECT_THAT(StopWhileBlocked([&] { relay_.Retarget(other.port()); }),
              FailsWith("OUTCOME_UNKNOWN"));
  EXPECT_EQ(other.CommandCount("client|unblock"), 0);
}

TEST_F(UnblockTest, TheOutcomeIsUnknownIfAnEntryWasTakenAndItsReplyLost) {
  EXPECT_THAT(StopWhileBlocked([&] {
                relay_.Hold(Relay::kReplies, "XREADGROUP");
                redis_.Command("XADD", "jobs", "*", "job", "1");
              }),
              FailsWith("OUTCOME_UNKNOWN"));
}

}  // namespace
}  // namespace cistern::test
