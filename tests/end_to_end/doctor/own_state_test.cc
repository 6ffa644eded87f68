// What doctor says when Redis is well, and the cause is in Cistern.

#include <future>
#include <string>
#include <vector>

#include "tests/end_to_end/admin/pool_probe.h"
#include "tests/end_to_end/doctor/verdicts.h"
#include "tests/support/threads.h"

namespace cistern::test {
namespace {

using testing::ContainsRegex;

TEST(DoctorTest, NamesWhoHoldsEveryExclusiveConnection) {
  const RedisServer redis;
  const TempDir files;
  const CisternProcess cistern(
      OneCache(redis.url(), "pool: {max_total_per_key: 2, block_when_exhausted: false}",
               "clients: {ads: {token_file: " + files.Write("token", "t") +
                   ", caches: {default: write}}}"),
      {.client = {.token = "t"}});
  const Held first = Hold(cistern, "args: ['WATCH', 'a']");
  EXPECT_THAT(Problems(cistern), FindsNoProblem());

  Held second = Hold(cistern, "args: ['WATCH', 'b']");
  ASSERT_THAT(cistern.Open(&CacheRpc::Borrow).Ask(""), FailsWith("POOL_EXHAUSTED"));
  const auto names_the_holder = FailsAt("pool",
                                        "exclusive lane is exhausted.*2 of 2 lent.*2 held by "
                                        "client ads at [^ ]*127.0.0.1.*Borrow, last command WATCH");
  EXPECT_THAT(Problems(cistern), names_the_holder);
  EXPECT_THAT(cistern.Ctl({"doctor", "--node", redis.address()}), names_the_holder);

  ASSERT_THAT(second.stream.Finish(), Succeeds());
  ASSERT_TRUE(WaitUntil([&] { return PoolOf(cistern, "exclusive").active() == 1; }));
  EXPECT_THAT(Problems(cistern), WarnsAt("calls", "failed with POOL_EXHAUSTED before this check"));
}

TEST(DoctorTest, SeesThatAnotherCacheHoldsAllOfMaxTotal) {
  const RedisServer redis;
  const CisternProcess cistern(OneCache(redis.url(), "", "pool: {max_total: 1}") +
                               "  other: {url: '" + redis.url() + "'}\n");
  EXPECT_THAT(Problems(cistern), FindsNoProblem());
  const Held held = Hold(cistern, "cache: 'other'");
  EXPECT_THAT(cistern.Ctl({"--cache", "default", "doctor"}),
              FailsAt("pool", "max_total is exhausted.*1 held by client anonymous"));
}

TEST(DoctorTest, AListenerAtASmallLimitIsNoFault) {
  const RedisServer redis;
  const CisternProcess cistern(
      OneCache(redis.url(), "pool: {max_total_per_key: 1}\nnear_cache: {}"));
  ASSERT_TRUE(WaitUntil([&] { return cistern.Metrics().Sum("cistern_near_cache_tracking") == 1; }));
  EXPECT_THAT(Problems(cistern), FindsNoProblem());
}

TEST(DoctorTest, SeesAFullBudget) {
  RedisServer redis;
  const CisternProcess cistern(
      OneCache(redis.url(), kLongTimeouts, "limits: {max_pending_bytes: 60KiB}"));
  ASSERT_THAT(cistern.Execute({"PING"}), Succeeds());
  ASSERT_TRUE(WaitUntil([&] { return cistern.Metrics().Sum("cistern_pending_bytes") == 0; }));
  auto blocked = InBackground([&] {
    RunTogether(3, [&](int) { EXPECT_THAT(cistern.Execute({"BLPOP", "jobs", "0"}), Succeeds()); });
  });
  ASSERT_TRUE(WaitUntil([&] { return redis.Info("blocked_clients") == "3"; }));
  EXPECT_THAT(cistern.Get("a"), FailsWith("OVERLOADED"));
  EXPECT_THAT(Problems(cistern), FailsAt("budget", "full.*OVERLOADED.*limits.max_pending_bytes"));

  redis.Command("RPUSH", "jobs", 1, 2, 3);
  blocked.wait();
  EXPECT_EQ(Problems(cistern).exit_status, 0);
}

using DoctorOnOneRedisTest = ServiceFixture;

TEST_F(DoctorOnOneRedisTest, SeesASuspension) {
  const Held held = Hold(cistern_);
  ASSERT_THAT(cistern_.Call(&AdminRpc::SuspendPool), Succeeds());
  EXPECT_THAT(Problems(cistern_),
              FailsAt("pool", "POOL_SUSPENDED.*shared, exclusive.*1 held by client anonymous"));
  EXPECT_FALSE(cistern_.Call(&AdminRpc::Diagnose)->ok());
  ASSERT_THAT(cistern_.Call(&AdminRpc::ResumePool), Succeeds());
  EXPECT_THAT(Problems(cistern_), FindsNoProblem());
}

TEST_F(DoctorOnOneRedisTest, WarnsOfAFailedReload) {
  cistern_.WriteConfig(OneCache(redis_.url(), "comand_timeout: 1s"));
  ASSERT_THAT(cistern_.Call(&AdminRpc::ReloadConfig), FailsWith("INVALID_REQUEST"));
  EXPECT_THAT(Problems(cistern_),
              WarnsAt("reload", "last reload failed.*comand_timeout: unknown key"));
  cistern_.WriteConfig(OneCache(redis_.url()));
  ASSERT_THAT(cistern_.Call(&AdminRpc::ReloadConfig), Succeeds());
  EXPECT_THAT(Problems(cistern_), FindsNoProblem());
}

TEST_F(DoctorOnOneRedisTest, PrintsFailuresThenWarningsThenTheRest) {
  redis_.Command("CONFIG", "SET", "timeout", 30);
  ASSERT_THAT(cistern_.Call(&AdminRpc::SuspendPool), Succeeds());
  const std::string problems =
      "DETAIL\n[^\n]* pool +FAILED [^\n]*\n[^\n]* timeout +warning [^\n]*\n";
  EXPECT_THAT(cistern_.Ctl({"doctor"}), Prints(ContainsRegex(problems + ".* ping +ok"), 1));
  EXPECT_THAT(Problems(cistern_), Prints(ContainsRegex(problems + "\nWhat to do:\n"), 1));
  EXPECT_THAT(
      cistern_.Ctl({"doctor", "--failures", "--json"}),
      Prints(AllOf(ContainsRegex(R"("name":"pool","ok":false.*"name":"timeout".*"ok":false)"),
                   Not(HasSubstr(R"("name":"ping")"))),
             1));
}

}  // namespace
}  // namespace cistern::test
