#include <chrono>
#include <string>
#include <vector>

#include "tests/support/service/fixtures.h"
#include "tests/support/threads.h"
#include "tests/support/wait.h"

namespace cistern::test {
namespace {

bool WaitForBlocked(RedisServer& redis, int count) {
  return WaitUntil([&] { return redis.Info("blocked_clients") == std::to_string(count); });
}

using BlockingCallTest = RelayedFixture;

TEST_F(BlockingCallTest, WaitsOnAConnectionOfItsOwn) {
  auto pop = InBackground([&] { return cistern_.Execute({"BLPOP", "queue", "0"}); });
  ASSERT_TRUE(WaitForBlocked(redis_, 1));
  EXPECT_THAT(redis_.Clients("cistern:default:exclusive"), SizeIs(1));
  EXPECT_THAT(cistern_.Get("a"), Misses());
  ASSERT_THAT(cistern_.Execute({"RPUSH", "queue", "job"}), Succeeds());
  EXPECT_THAT(pop.get(), Replies("reply {array {items: [{bulk: 'queue'}, {bulk: 'job'}]}}"));
}

TEST_F(BlockingCallTest, KeepsTheConnectionForTheNextOne) {
  for (int i = 0; i < 3; ++i) {
    EXPECT_THAT(cistern_.Execute({"BLPOP", "queue", "0.01"}), Replies("reply {nil: true}"));
    ASSERT_TRUE(
        WaitUntil([&] { return cistern_.Call(&AdminRpc::ListPools)->total().active() == 0; }));
  }
  EXPECT_EQ(cistern_.Call(&AdminRpc::ListPools, "lane: 'exclusive'")->total().created_count(), 1);
}

TEST_F(BlockingCallTest, ReadingAStreamBlocksOnlyWithBlock) {
  // Here the word is a key.
  EXPECT_THAT(cistern_.Execute({"XREAD", "STREAMS", "BLOCK", "0"}), Replies("reply {nil: true}"));
  EXPECT_THAT(redis_.Clients("cistern:default:exclusive"), IsEmpty());
  EXPECT_THAT(cistern_.Execute({"XREAD", "block", "10", "STREAMS", "s", "$"}),
              Replies("reply {nil: true}"));
  EXPECT_THAT(redis_.Clients("cistern:default:exclusive"), SizeIs(1));
}

TEST_F(BlockingCallTest, EndsWhenTheCallerLeaves) {
  {
    const Process caller = cistern_.StartCtl({"exec", "BLPOP", "queue", "0"});
    ASSERT_TRUE(WaitForBlocked(redis_, 1));
  }
  ASSERT_TRUE(WaitForBlocked(redis_, 0));
  redis_.Command("RPUSH", "queue", "job");
  EXPECT_EQ(redis_.Command("LLEN", "queue"), 1);
}

TEST_F(BlockingCallTest, EndsAtTheCallersDeadline) {
  ASSERT_TRUE(WaitUntil([&] {
    EXPECT_EQ(cistern_
                  .Call(&CacheRpc::Execute, "args: ['BLPOP', 'queue', '0']",
                        {.deadline = std::chrono::milliseconds(200)})
                  .code,
              grpc::DEADLINE_EXCEEDED);
    return relay_.Saw(Relay::kRequests, "BLPOP");
  }));
  EXPECT_TRUE(WaitForBlocked(redis_, 0));
}

TEST(BlockTimeTest, ComesOnTopOfTheCommandTimeout) {
  const RedisServer redis;
  const CisternProcess cistern(OneCache(redis.url(), "command_timeout: 1s"));
  const std::vector<std::vector<std::string>> commands = {
      {"BLPOP", "a", "1.5"},
      {"BLMPOP", "1.5", "1", "a", "LEFT"},
      {"BLMOVE", "a", "b", "LEFT", "LEFT", "1.5"},
      {"XREAD", "BLOCK", "1500", "STREAMS", "s", "$"}};
  RunTogether(static_cast<int>(commands.size()), [&](int i) {
    if (ServerLacks(commands[i][0])) return;
    EXPECT_THAT(cistern.Execute(commands[i]), Replies("reply {nil: true}")) << commands[i][0];
  });
}

TEST(BlockingLimitTest, ExhaustsOnlyItsOwnLane) {
  RedisServer redis;
  const CisternProcess cistern(OneCache(redis.url(), "pool: {max_total_per_key: 1, max_wait: 1s}"));
  auto pop = InBackground([&] { return cistern.Execute({"BLPOP", "queue", "0"}); });
  ASSERT_TRUE(WaitForBlocked(redis, 1));
  EXPECT_THAT(cistern.Execute({"BLPOP", "queue", "0"}),
              FailsWith("POOL_EXHAUSTED", AllOf(HasSubstr("default"), HasSubstr("oldest"))));
  EXPECT_THAT(cistern.Execute({"RPUSH", "queue", "job"}), Succeeds());
  EXPECT_THAT(pop.get(), Succeeds());
}

}  // namespace
}  // namespace cistern::test
