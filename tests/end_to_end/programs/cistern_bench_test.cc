#include <csignal>
#include <string>
#include <vector>

#include "tests/end_to_end/programs/printed.h"
#include "tests/support/service/fixtures.h"

namespace cistern::test {
namespace {

class CisternBenchTest : public ServiceFixture {
 protected:
  Process Start(std::vector<std::string> flags) {
    flags.insert(flags.begin(), {BuiltProgram("cistern-bench"), "--address", cistern_.address(),
                                 "--keys=50", "--timeout=60s", "--json"});
    return Process(flags);
  }

  static double Figure(const std::string& json, const std::string& name) {
    return std::stod(json.substr(json.find('"' + name + "\":") + name.size() + 3));
  }
};

TEST_F(CisternBenchTest, EachModeSendsExactlyItsCount) {
  for (const std::string mode : {"unary", "batch", "stream", "multiplex", "get-many"}) {
    redis_.Command("CONFIG", "RESETSTAT");
    EXPECT_THAT(Start({"--mode", mode, "--mix=get", "--count=1003", "--concurrency=4",
                       "--connections=2", "--threads=2"})
                    .Result(),
                Prints(AllOf(HasSubstr(R"("succeeded":1003,"failed":0,)"),
                             HasSubstr(R"("hits":1003,"misses":0,)"))));
    EXPECT_EQ(redis_.Info("keyspace_hits"), "1003") << mode;
  }
}

TEST_F(CisternBenchTest, WritesOnlyKeysOfItsOwnThatExpire) {
  EXPECT_THAT(Start({"--mix=set,incr,del", "--count=300", "--value-size=1KiB"}).Result(),
              Prints(HasSubstr(R"("succeeded":300,)")));
  const RedisReply keys = redis_.Command("KEYS", "*");
  ASSERT_THAT(keys.items, Not(IsEmpty()));
  for (const RedisReply& key : keys.items) {
    EXPECT_THAT(key.text, testing::StartsWith("cistern-bench:"));
    EXPECT_GT(redis_.Command("TTL", key.text).integer, 0);
    if (key.text.ends_with(":count")) continue;
    EXPECT_EQ(redis_.Command("STRLEN", key.text), 1024);
  }
}

TEST_F(CisternBenchTest, CountsFailuresByReason) {
  redis_.Command("LPUSH", "cistern-bench:7", "not a string");
  for (const std::string mode : {"unary", "stream", "multiplex"}) {
    EXPECT_THAT(Start({"--mode", mode, "--mix=get", "--no-preload", "--distribution=sequential",
                       "--count=100"})
                    .Result(),
                Prints(AllOf(HasSubstr(R"("succeeded":98,"failed":2,)"),
                             HasSubstr(R"("REDIS_ERROR":{"count":2,)")),
                       3));
  }
}

// With one call in flight, timing from each send would show one slow call, and 99 quick ones.
TEST_F(CisternBenchTest, AtAFixedRateAStallCountsAgainstEveryCallThatItHeldUp) {
  redis_.Command("CLIENT", "PAUSE", 60'000, "WRITE");
  const Process bench =
      Start({"--mix=set", "--no-preload", "--rate=1000", "--count=100", "--concurrency=1"});
  ASSERT_TRUE(WaitUntil([&] { return !bench.err().empty(); }));  // Its first second has passed.
  redis_.Command("CLIENT", "UNPAUSE");
  const ProcessResult result = bench.Result();
  ASSERT_THAT(result, Prints(HasSubstr(R"("succeeded":100,)")));
  EXPECT_GT(Figure(result.out, "p50"), 0.5);
}

TEST_F(CisternBenchTest, ReportsWhenInterrupted) {
  const Process bench = Start({"--mode=stream", "--rate=100", "--duration=2m"});
  ASSERT_TRUE(WaitUntil([&] { return !bench.err().empty(); }));
  bench.Signal(SIGINT);
  EXPECT_THAT(bench.Result(), Prints(HasSubstr(R"("failed":0,)")));
}

TEST_F(CisternBenchTest, RefusesBeforeItStarts) {
  EXPECT_THAT(Start({"--value-size=100MiB"}).Result(), Complains(HasSubstr("lower --keys"), 2));
  EXPECT_THAT(Start({"--cache=other"}).Result(), Complains(HasSubstr("UNKNOWN_CACHE"), 3));
  EXPECT_EQ(redis_.Command("DBSIZE"), 0);
}

}  // namespace
}  // namespace cistern::test
