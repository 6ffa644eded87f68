#include <string>

#include "tests/end_to_end/admin/pool_probe.h"
#include "tests/support/sentinel_group.h"
#include "tests/support/threads.h"

namespace cistern::test {
namespace {

class SuspensionTest : public RelayedFixture {
 protected:
  bool AwaitPending(int commands) const {
    return WaitUntil(
        [&] { return cistern_.Metrics().Sum("cistern_pipeline_pending_commands") == commands; });
  }
  void MoveTo(const std::string& url) const {
    cistern_.WriteConfig(OneCache(url, kLongTimeouts));
    ASSERT_THAT(cistern_.Call(&AdminRpc::ReloadConfig), Succeeds());
  }
};

TEST_F(SuspensionTest, APipelineThatHoldsALeaseSendsNoLaterCall) {
  ASSERT_THAT(cistern_.Call(&AdminRpc::UpdatePoolConfig,
                            "config {max_total_per_key: 1 max_wait {nanos: 100000000}}"),
              Succeeds());
  ASSERT_THAT(cistern_.Get("warm"), Misses());
  relay_.Hold(Relay::kReplies, "early");
  auto early = InBackground([&] { return cistern_.Get("early"); });
  ASSERT_TRUE(WaitUntil([&] { return relay_.Saw(Relay::kRequests, "early"); }));
  ASSERT_THAT(cistern_.Call(&AdminRpc::SuspendPool), Succeeds());
  auto late = InBackground([&] { return cistern_.Set("late", "1"); });
  ASSERT_TRUE(AwaitPending(2));
  relay_.Release(Relay::kReplies);
  EXPECT_THAT(early.get(), Misses());
  EXPECT_THAT(late.get(), FailsWith("POOL_SUSPENDED"));
  EXPECT_EQ(redis_.Command("EXISTS", "late"), 0);
}

TEST_F(SuspensionTest, AnOpenBorrowStreamGoesOn) {
  Held held = Hold(cistern_, "args: 'PING'");
  ASSERT_THAT(cistern_.Call(&AdminRpc::SuspendPool), Succeeds());
  EXPECT_THAT(held.stream.Ask("args: ['SET', 'a', '1']"), Succeeds());
}

TEST_F(SuspensionTest, EachCallHasItsOwnMaxWaitEvenWithoutBlocking) {
  ASSERT_THAT(cistern_.Call(&AdminRpc::UpdatePoolConfig,
                            "config {max_total_per_key: 1 block_when_exhausted: false "
                            "max_wait {seconds: 1}}"),
              Succeeds());
  ASSERT_THAT(cistern_.Call(&AdminRpc::SuspendPool), Succeeds());
  auto first = InBackground([&] { return cistern_.Get("a"); });
  ASSERT_TRUE(AwaitPending(1));
  // A longer max_wait shows whether the second call shares the first one's refusal.
  ASSERT_THAT(cistern_.Call(&AdminRpc::UpdatePoolConfig, "config {max_wait {seconds: 30}}"),
              Succeeds());
  auto second = InBackground([&] { return cistern_.Set("a", "1"); });
  ASSERT_TRUE(WaitUntil([&] {
    const v1::Pool pool = PoolOf(cistern_, "shared");
    return pool.timeout_count() == 1 && pool.waiters() == 1;
  }));
  ASSERT_THAT(cistern_.Call(&AdminRpc::ResumePool), Succeeds());
  EXPECT_THAT(second.get(), Succeeds());
  first.wait();
}

TEST_F(SuspensionTest, ItOutlastsAMoveToAnotherUrl) {
  RedisServer other;
  ASSERT_THAT(cistern_.Call(&AdminRpc::SuspendPool), Succeeds());
  auto before = InBackground([&] { return cistern_.Set("before", "1"); });
  ASSERT_TRUE(AwaitPending(1));
  MoveTo(other.url());
  EXPECT_THAT(before.get(), FailsWith("REDIS_NOT_READY"));
  EXPECT_TRUE(cistern_.WaitForLog("it stays suspended"));

  auto after = InBackground([&] { return cistern_.Set("after", "1"); });
  ASSERT_TRUE(WaitUntil([&] { return PoolOf(cistern_, "shared").waiters() == 1; }));
  EXPECT_EQ(other.Command("DBSIZE"), 0);
  ASSERT_THAT(cistern_.Call(&AdminRpc::ResumePool), Succeeds());
  EXPECT_THAT(after.get(), Succeeds());
  EXPECT_EQ(other.Command("DBSIZE"), 1);
  EXPECT_EQ(redis_.Command("DBSIZE"), 0);

  MoveTo(relay_.url());
  EXPECT_THAT(cistern_.Get("after"), Misses());
}

TEST_F(SuspensionTest, ThatOfOneNodeStaysWithItsAddress) {
  ASSERT_THAT(
      cistern_.Call(&AdminRpc::SuspendPool, "lane: 'shared' node: '" + relay_.address() + "'"),
      Succeeds());
  MoveTo(relay_.url() + "/1");
  EXPECT_TRUE(cistern_.Call(&AdminRpc::ListPools, "lane: 'shared'")->pools(0).suspended());
  EXPECT_FALSE(cistern_.Call(&AdminRpc::ListPools, "lane: 'exclusive'")->pools(0).suspended());
  MoveTo(redis_.url());
  EXPECT_THAT(cistern_.Get("a"), Misses());
}

TEST_F(SuspensionTest, ItCoversNodesThatAreFoundLater) {
  const SentinelGroup group;
  ASSERT_THAT(cistern_.Call(&AdminRpc::SuspendPool), Succeeds());
  cistern_.WriteConfig(OneCache(group.url(), group.keys() + kLongTimeouts));
  ASSERT_THAT(cistern_.Call(&AdminRpc::ReloadConfig), Succeeds());
  auto queued = InBackground([&] { return cistern_.Set("a", "1"); });
  ASSERT_TRUE(WaitUntil([&] { return PoolOf(cistern_, "shared").waiters() == 1; }));
  EXPECT_TRUE(cistern_.Call(&AdminRpc::ListPools, "lane: 'shared'")->pools(0).suspended());
  ASSERT_THAT(cistern_.Call(&AdminRpc::ResumePool), Succeeds());
  EXPECT_THAT(queued.get(), Succeeds());
}

}  // namespace
}  // namespace cistern::test
