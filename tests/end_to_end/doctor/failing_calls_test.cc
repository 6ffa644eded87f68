// What doctor says when a fresh connection to Redis works, and calls fail all the same.

#include <atomic>
#include <chrono>
#include <csignal>
#include <functional>
#include <string>

#include "tests/end_to_end/doctor/verdicts.h"
#include "tests/support/threads.h"

namespace cistern::test {
namespace {

using std::chrono::milliseconds;

ProcessResult ProblemsWhileRepeating(const CisternProcess& cistern,
                                     const std::function<void()>& call) {
  call();
  std::atomic<bool> stop = false;
  const auto caller = InBackground([&] {
    while (!stop) call();
  });
  ProcessResult result = Problems(cistern);
  stop = true;
  caller.wait();
  return result;
}

// Waits until Cistern has counted an operation that did not succeed.
bool CountsAFailure(const CisternProcess& cistern, const std::function<void()>& call) {
  return WaitUntil([&] {
    call();
    const Scrape scrape = cistern.Metrics();
    return scrape.Sum("cistern_operations_total") >
           scrape.Sum("cistern_operations_total", {{"outcome", "ok"}});
  });
}

using DoctorOnCallsTest = RelayedFixture;

TEST_F(DoctorOnCallsTest, ASlowRedisIsAWarningUntilCallsMissTheirDeadlines) {
  ASSERT_THAT(cistern_.Get("a"), Misses());
  relay_.Delay(Relay::kReplies, milliseconds(100));
  EXPECT_THAT(Problems(cistern_), WarnsAt("ping", "Redis is slow: PONG took at least [0-9]+ms"));

  ASSERT_TRUE(CountsAFailure(cistern_, [&] {
    EXPECT_FALSE(cistern_.Call(&CacheRpc::Get, "key: 'a'", {.deadline = milliseconds(80)}).ok());
  }));
  EXPECT_THAT(Problems(cistern_), FailsAt("calls", "miss their deadlines, as Redis is slow"));

  relay_.Delay(Relay::kReplies, milliseconds(0));
  EXPECT_EQ(Problems(cistern_).exit_status, 0);
}

TEST_F(DoctorOnCallsTest, SeesWritesFailWhilePingIsFast) {
  ASSERT_THAT(cistern_.Set("a", "1"), Succeeds());
  ASSERT_EQ(redis_.Command("CLIENT", "PAUSE", 60'000, "WRITE"), "OK");
  const auto set = [&] {
    cistern_.Call(&CacheRpc::Set, "key: 'a' value: '2'", {.deadline = milliseconds(80)});
  };
  // A write is counted when Redis answers it, or its connection is given up.
  cistern_.WriteConfig(OneCache(relay_.url(), "command_timeout: 500ms"));
  ASSERT_THAT(cistern_.Call(&AdminRpc::ReloadConfig), Succeeds());
  ASSERT_TRUE(CountsAFailure(cistern_, set));
  EXPECT_THAT(ProblemsWhileRepeating(cistern_, set), FailsAt("calls", "calls fail with"));
}

TEST_F(DoctorOnCallsTest, WaitsForAWriteThatTakesItsWholeTimeoutToFail) {
  cistern_.WriteConfig(OneCache(relay_.url(), "command_timeout: 2s"));
  ASSERT_THAT(cistern_.Call(&AdminRpc::ReloadConfig), Succeeds());
  ASSERT_EQ(redis_.Command("CLIENT", "PAUSE", 60'000, "WRITE"), "OK");
  EXPECT_THAT(ProblemsWhileRepeating(cistern_, [&] { cistern_.Set("a", "1"); }),
              FailsAt("calls", "calls fail with OUTCOME_UNKNOWN"));
}

TEST_F(DoctorOnCallsTest, SeesRedisDenyTypedCalls) {
  redis_.Command("ACL", "SETUSER", "default", "-get");
  EXPECT_THAT(ProblemsWhileRepeating(cistern_, [&] { cistern_.Execute({"GET", "a"}); }),
              FindsNoProblem());
  EXPECT_THAT(ProblemsWhileRepeating(cistern_, [&] { cistern_.Get("a"); }),
              FailsAt("calls", "calls fail with NOPERM"));
  const Scrape scrape = cistern_.Metrics();
  EXPECT_THAT(scrape.Find("cistern_operations_total", {{"operation", "get"}}), SizeIs(1));
  EXPECT_GT(
      scrape.Sum("cistern_operations_total", {{"operation", "get"}, {"outcome", "REDIS_ERROR"}}),
      0);
}

TEST_F(DoctorOnCallsTest, ALateExecuteCountsUnlessItBlocksOnPurpose) {
  ASSERT_THAT(cistern_.Execute({"BLPOP", "none", "0.01"}), Succeeds());
  relay_.Delay(Relay::kReplies, milliseconds(100));
  const auto execute = [&](const std::string& args) {
    cistern_.Call(&CacheRpc::Execute, "args: " + args, {.deadline = milliseconds(80)});
  };
  const Process blocked = cistern_.StartCtl({"exec", "BLPOP", "none", "0"});
  ASSERT_TRUE(WaitUntil([&] { return redis_.Info("blocked_clients") == "1"; }));
  blocked.Signal(SIGKILL);
  ASSERT_TRUE(CountsAFailure(cistern_, [] {}));
  EXPECT_EQ(Problems(cistern_).exit_status, 0);
  EXPECT_THAT(ProblemsWhileRepeating(cistern_, [&] { execute("['GET', 'a']"); }),
              FailsAt("calls", "DEADLINE_EXCEEDED"));
}

TEST_F(DoctorOnCallsTest, ACallersOwnMistakesAreNoProblem) {
  redis_.Command("LPUSH", "list", "x");
  const auto mistakes = [&] {
    EXPECT_THAT(cistern_.Get(""), FailsWith("INVALID_REQUEST"));
    EXPECT_THAT(cistern_.Execute({"FLUSHALL"}), FailsWith("NOT_ALLOWED"));
    EXPECT_THAT(cistern_.Get("list"), FailsWith("REDIS_ERROR"));
    EXPECT_FALSE(cistern_
                     .Call(&CacheRpc::Execute, "args: ['BLPOP', 'none', '0']",
                           {.deadline = milliseconds(50)})
                     .ok());
  };
  EXPECT_THAT(ProblemsWhileRepeating(cistern_, mistakes), FindsNoProblem());
  EXPECT_THAT(cistern_.Ctl({"doctor"}),
              Prints(testing::ContainsRegex("calls +ok [^\n]* INVALID_REQUEST")));
}

TEST(DoctorOnReplicasTest, SeesWritesRefusedForWantOfReplicas) {
  RedisServer primary({.arguments = {"--min-replicas-to-write", "1"}});
  const CisternProcess cistern(OneCache(primary.url(), kLongTimeouts));
  const auto refuses = [](const std::string& figures) {
    return FailsAt("replicas", "NOREPLICAS: " + figures);
  };
  EXPECT_THAT(Problems(cistern), refuses("0 replica.*min-replicas-to-write is 1"));

  const RedisServer replica(
      {.arguments = {"--replicaof", "127.0.0.1", std::to_string(primary.port())}});
  ASSERT_TRUE(WaitUntil([&] { return primary.Command("SET", "a", "1") == "OK"; }));
  EXPECT_THAT(Problems(cistern), FindsNoProblem());
  primary.Command("CONFIG", "SET", "min-replicas-to-write", 2);
  EXPECT_THAT(Problems(cistern), refuses("1 replica.*min-replicas-to-write is 2"));
}

TEST(DoctorOnReplicasTest, NeedsNoConfigCommandToSeeThatThereIsNone) {
  RedisServer primary({.arguments = {"--min-replicas-to-write", "1"}});
  primary.Command("ACL", "SETUSER", "app", "on", ">secret", "~*", "+@all", "-config");
  const CisternProcess cistern(OneCache("redis://app:secret@" + primary.address(), kLongTimeouts));
  EXPECT_THAT(Problems(cistern), FailsAt("replicas", "NOREPLICAS: 0 replica"));
}

}  // namespace
}  // namespace cistern::test
