#include <string>

#include "tests/end_to_end/admin/pool_probe.h"

namespace cistern::test {
namespace {

TEST(PoolOptionsTest, MinIdleIsKeptForTheSharedLaneAtOnceAndTheExclusiveAfterItsFirstUse) {
  RedisServer redis;
  const CisternProcess cistern(
      OneCache(redis.url(), "pool: {min_idle_per_key: 3, time_between_eviction_runs: 50ms}"));
  ASSERT_TRUE(WaitUntil([&] { return redis.Clients("cistern:default:shared").size() == 3; }));
  EXPECT_THAT(redis.Clients(), SizeIs(3));
  const Held held = Hold(cistern);
  EXPECT_TRUE(WaitUntil([&] { return PoolOf(cistern, "exclusive").idle() == 3; }));
}

TEST(PoolOptionsTest, TheEvictorClosesIdleConnections) {
  RedisServer redis;
  const CisternProcess cistern(
      OneCache(redis.url(), "pool: {min_evictable_idle: 100ms, time_between_eviction_runs: 50ms}"));
  ASSERT_THAT(cistern.Get("a"), Misses());
  EXPECT_TRUE(WaitUntil([&] { return redis.Clients().empty(); }));
  EXPECT_EQ(PoolOf(cistern, "shared").destroyed_by_evictor_count(), 1);
}

TEST(PoolOptionsTest, MaxLifetimeRotatesABusyConnection) {
  const RedisServer redis;
  const CisternProcess cistern(
      OneCache(redis.url(), "command_timeout: 30s\npool: {max_lifetime: 100ms}"));
  EXPECT_TRUE(WaitUntil([&] {
    EXPECT_THAT(cistern.Set("a", "1"), Succeeds());
    return cistern.Metrics().Sum("cistern_pool_destroyed_total", {{"reason", "lifetime"}}) >= 3;
  }));
}

TEST(PoolOptionsTest, CapacityMovesBetweenCachesUnderMaxTotal) {
  RedisServer redis;
  const CisternProcess cistern("pool: {max_total: 1, max_wait: 30s}\ncaches:\n  a: {url: '" +
                               redis.url() + "'}\n  b: {url: '" + redis.url() + "/1'}\n");
  for (const std::string cache : {"a", "b", "a"}) {
    EXPECT_THAT(cistern.Set("key", "1", cache), Succeeds());
    EXPECT_EQ(PoolOf(cistern, "").idle(), 1);
  }
  EXPECT_EQ(PoolOf(cistern, "").created_count(), 3);
}

TEST(PoolOptionsTest, WithoutBlockingOneCallerNeverFindsThePoolExhausted) {
  const RedisServer redis;
  const CisternProcess cistern(
      OneCache(redis.url(), "command_timeout: 30s",
               "pool: {max_total: 1, max_wait: 30s, block_when_exhausted: false, "
               "test_on_return: true, time_between_eviction_runs: 1ms}"));
  for (int i = 0; i < 100; ++i) {
    for (int j = 0; j < 5; ++j) ASSERT_THAT(cistern.Get("a"), Misses());
    Held held = Hold(cistern, "args: ['WATCH', 'a']");
    ASSERT_THAT(held.stream.Finish(), Succeeds());
  }
}

TEST(PoolOptionsTest, AnOldConnectionThatFailsValidationIsReplacedUnseen) {
  const RedisServer redis;
  Relay relay(redis.port());
  const CisternProcess cistern(OneCache(relay.url(), "pool: {test_on_borrow: true}"));
  ASSERT_THAT(cistern.Set("a", "1"), Succeeds());
  relay.BlackHole();
  EXPECT_THAT(cistern.Set("a", "2"), Succeeds());
  EXPECT_EQ(PoolOf(cistern, "shared").destroyed_by_borrow_validation_count(), 1);
}

TEST(PoolOptionsTest, ANewConnectionThatFailsValidationEndsTheBorrowInDiagnosesWords) {
  RedisServer redis;
  redis.Command("ACL", "SETUSER", "app", "on", ">secret", "~*", "+@all", "-ping");
  const CisternProcess cistern(
      OneCache("redis://app:secret@" + redis.address(), "pool: {test_on_create: true}"));
  const auto diagnosis = cistern.Call(&AdminRpc::Diagnose);
  ASSERT_FALSE(diagnosis->ok());
  const v1::DiagnosisStep& step = *diagnosis->steps().rbegin();
  EXPECT_EQ(step.name(), "ping");
  const auto same_words = AllOf(HasSubstr(step.detail()), HasSubstr(step.advice()));
  EXPECT_THAT(cistern.Get("a"), FailsWith("REDIS_ERROR", same_words));
  EXPECT_THAT(cistern.Call(&AdminRpc::ListPools, "lane: 'shared'")->pools(0).last_error(),
              same_words);
}

}  // namespace
}  // namespace cistern::test
