#include <atomic>
#include <string>
#include <vector>

#include "tests/end_to_end/admin/pool_probe.h"
#include "tests/support/free_port.h"
#include "tests/support/threads.h"

namespace cistern::test {
namespace {

using SteeringTest = ServiceFixture;

TEST_F(SteeringTest, ARaisedLimitServesAWaiterAndALoweredOneDrains) {
  ASSERT_THAT(cistern_.Call(&AdminRpc::UpdatePoolConfig, "config {max_total_per_key: 1}"),
              Succeeds());
  Held first = Hold(cistern_);
  auto waiting = InBackground([&] { return Hold(cistern_); });
  ASSERT_TRUE(WaitUntil([&] { return PoolOf(cistern_, "exclusive").waiters() == 1; }));
  ASSERT_THAT(cistern_.Call(&AdminRpc::UpdatePoolConfig, "config {max_total_per_key: 2}"),
              Succeeds());
  Held second = waiting.get();
  EXPECT_NE(second.id, first.id);

  ASSERT_THAT(cistern_.Call(&AdminRpc::UpdatePoolConfig, "config {max_total_per_key: 1}"),
              Succeeds());
  EXPECT_THAT(first.stream.Ask("args: 'PING'"), Succeeds());
  first.stream.Finish();
  second.stream.Finish();
  EXPECT_TRUE(WaitUntil([&] { return redis_.Clients("cistern:default:exclusive").size() == 1; }));
}

TEST_F(SteeringTest, AChangeIsListedAndLoggedWithWhoMadeIt) {
  const auto changed =
      cistern_.Call(&AdminRpc::UpdatePoolConfig,
                    "cache: 'default' config {lifo: false max_lifetime {seconds: -1}}");
  EXPECT_THAT(changed->overridden(), ElementsAre("lifo", "max_lifetime"));
  const auto shown = cistern_.Call(&AdminRpc::GetPoolConfig);
  EXPECT_FALSE(shown->config().lifo());
  EXPECT_EQ(shown->config().max_lifetime().seconds(), -1);
  EXPECT_EQ(shown->config().max_idle_per_key(), 8);
  EXPECT_THAT(shown->instance(), Not(IsEmpty()));
  EXPECT_TRUE(cistern_.WaitForLog("UpdatePoolConfig"));
  EXPECT_THAT(cistern_.log(), AllOf(HasSubstr("lifo: false"), HasSubstr("by 127.0.0.1:")));
}

TEST_F(SteeringTest, EveryChangeIsLoggedInOrderAtAnyLevel) {
  for (const std::string level : {"info", "off"}) {
    const std::size_t start = cistern_.log().size();
    ASSERT_THAT(cistern_.Call(&AdminRpc::SetLogLevel, "level: '" + level + "'"), Succeeds());
    ASSERT_THAT(cistern_.Call(&AdminRpc::SuspendPool), Succeeds());
    ASSERT_THAT(cistern_.Call(&AdminRpc::ResumePool), Succeeds());
    ASSERT_THAT(cistern_.Call(&AdminRpc::SuspendPool), Succeeds());
    ASSERT_THAT(cistern_.Call(&AdminRpc::ClearPool, "lane: 'fast'"), FailsWith("INVALID_REQUEST"));
    EXPECT_THAT(cistern_.log().substr(start),
                testing::ContainsRegex("SuspendPool.*ResumePool.*SuspendPool.*ClearPool failed"));
  }
}

TEST(LastErrorTest, NamesACommandTimeout) {
  RedisServer redis;
  const CisternProcess cistern(OneCache(redis.url(), "command_timeout: 1s"));
  ASSERT_THAT(cistern.Get("a"), Misses());
  redis.Freeze();
  EXPECT_THAT(cistern.Get("a"), FailsWith("TIMEOUT"));
  EXPECT_TRUE(WaitUntil([&] { return !PoolOf(cistern, "shared").last_error().empty(); }));
  EXPECT_THAT(PoolOf(cistern, "shared").last_error(), HasSubstr("command_timeout"));
  redis.Thaw();
}

TEST(LastErrorTest, NamesAReadOnlyServer) {
  const RedisServer replica(
      {.arguments = {"--replicaof", "127.0.0.1", std::to_string(FreePort())}});
  const CisternProcess cistern(OneCache(replica.url(), "command_timeout: 1s"));
  EXPECT_THAT(cistern.Set("a", "1"), FailsWith("REDIS_NOT_READY"));
  EXPECT_THAT(PoolOf(cistern, "shared").last_error(),
              AllOf(HasSubstr("READONLY"), HasSubstr("point the cache at the primary")));
  EXPECT_TRUE(cistern.WaitForLog("READONLY"));
}

TEST_F(SteeringTest, AnInvalidChangeIsRefusedWhole) {
  EXPECT_THAT(
      cistern_.Call(&AdminRpc::UpdatePoolConfig, "config {lifo: false max_idle_per_key: -7}"),
      FailsWith("INVALID_REQUEST", HasSubstr("max_idle_per_key")));
  EXPECT_THAT(cistern_.Call(&AdminRpc::UpdatePoolConfig, "cache: 'default' config {max_total: 5}"),
              FailsWith("INVALID_REQUEST", HasSubstr("max_total")));
  EXPECT_THAT(cistern_.Call(&AdminRpc::GetPoolConfig)->overridden(), IsEmpty());
}

TEST_F(SteeringTest, AMistypedSelectionIsAnError) {
  EXPECT_THAT(cistern_.Call(&AdminRpc::ListPools, "cache: 'nope'"), FailsWith("UNKNOWN_CACHE"));
  EXPECT_THAT(cistern_.Call(&AdminRpc::UpdatePoolConfig, "cache: 'nope'"),
              FailsWith("UNKNOWN_CACHE"));
  EXPECT_THAT(cistern_.Call(&AdminRpc::ClearPool, "lane: 'fast'"),
              FailsWith("INVALID_REQUEST", HasSubstr("lane")));
  EXPECT_THAT(cistern_.Call(&AdminRpc::SuspendPool, "node: 'nope:1'"),
              FailsWith("INVALID_REQUEST", HasSubstr("node")));
  EXPECT_THAT(cistern_.Call(&AdminRpc::Diagnose, "node: 'nope:1'"), FailsWith("INVALID_REQUEST"));
  EXPECT_THAT(cistern_.Call(&AdminRpc::AddConnections, "count: -1"), FailsWith("INVALID_REQUEST"));
  EXPECT_THAT(cistern_.Call(&AdminRpc::InvalidateConnection, "id: 999"),
              FailsWith("INVALID_REQUEST"));
  EXPECT_THAT(cistern_.Open(&AdminRpc::WatchPools, "interval {nanos: 1}").Read(),
              FailsWith("INVALID_REQUEST", HasSubstr("interval")));
}

TEST_F(SteeringTest, AddsEvictsAndClears) {
  EXPECT_EQ(cistern_.Call(&AdminRpc::AddConnections, "lane: 'exclusive' count: 4")->added_count(),
            4);
  EXPECT_THAT(redis_.Clients("cistern:default:exclusive"), SizeIs(4));
  const auto tested = cistern_.Call(&AdminRpc::RunEviction, "lane: 'exclusive'");
  EXPECT_EQ(tested->tested_count(), 4);
  EXPECT_EQ(tested->destroyed_count(), 0);
  EXPECT_EQ(redis_.CommandCount("ping"), 4);

  Held held = Hold(cistern_);
  const auto cleared = cistern_.Call(&AdminRpc::ClearPool, "lane: 'exclusive'");
  EXPECT_EQ(cleared->destroyed_count(), 3);
  EXPECT_EQ(cleared->marked_count(), 1);
  EXPECT_THAT(held.stream.Ask("args: 'PING'"), Succeeds());
  held.stream.Finish();
  EXPECT_TRUE(WaitUntil([&] { return redis_.Clients("cistern:default:exclusive").empty(); }));
}

TEST_F(SteeringTest, InvalidatingALentConnectionEndsItsStream) {
  Held held = Hold(cistern_);
  const auto gone =
      cistern_.Call(&AdminRpc::InvalidateConnection, "id: " + std::to_string(held.id));
  EXPECT_EQ(gone->connection().borrower().rpc(), "Borrow");
  EXPECT_THAT(held.stream.Read(), FailsWith("LEASE_REVOKED", HasSubstr("operator")));
}

TEST_F(SteeringTest, ASuspendedPoolQueuesUntilItResumesOrMaxWaitEnds) {
  EXPECT_TRUE(cistern_.Call(&AdminRpc::SuspendPool)->pools(0).suspended());
  auto queued = InBackground([&] { return cistern_.Set("a", "1"); });
  ASSERT_TRUE(WaitUntil([&] { return PoolOf(cistern_, "shared").waiters() == 1; }));
  EXPECT_FALSE(cistern_.Call(&AdminRpc::ResumePool)->pools(0).suspended());
  EXPECT_THAT(queued.get(), Succeeds());

  ASSERT_THAT(cistern_.Call(&AdminRpc::UpdatePoolConfig, "config {max_wait {nanos: 100000000}}"),
              Succeeds());
  ASSERT_THAT(cistern_.Call(&AdminRpc::SuspendPool), Succeeds());
  RunTogether(8, [&](int) { EXPECT_THAT(cistern_.Set("a", "2"), FailsWith("POOL_SUSPENDED")); });
  EXPECT_EQ(redis_.Command("GET", "a"), "1");
}

TEST_F(SteeringTest, AWaiterLeavesWithItsCaller) {
  ASSERT_THAT(cistern_.Call(&AdminRpc::SuspendPool), Succeeds());
  auto batches = cistern_.Open(&CacheRpc::BatchStream);
  auto loan = cistern_.Open(&CacheRpc::Borrow);
  ASSERT_TRUE(batches.Write("operations {set {key: 'a' value: '1'}}") && loan.Write(""));
  ASSERT_TRUE(WaitUntil([&] { return PoolOf(cistern_, "").waiters() == 2; }));
  batches.Cancel();
  loan.Cancel();
  EXPECT_TRUE(
      WaitUntil([&] { return PoolOf(cistern_, "").waiters() == 0; }, std::chrono::seconds(15)));
  ASSERT_THAT(cistern_.Call(&AdminRpc::ResumePool), Succeeds());
  EXPECT_THAT(cistern_.Get("a"), Misses());
}

TEST_F(SteeringTest, WatchPoolsFollowsThePool) {
  auto watch = cistern_.Open(&AdminRpc::WatchPools, "lane: 'exclusive' interval {nanos: 10000000}");
  EXPECT_EQ(watch.Read()->total().active(), 0);
  const Held held = Hold(cistern_);
  EXPECT_TRUE(WaitUntil([&] { return watch.Read()->total().active() == 1; }));
}

TEST_F(SteeringTest, SetsTheLogLevel) {
  const auto set = cistern_.Call(&AdminRpc::SetLogLevel, "level: 'DEBUG'");
  EXPECT_EQ(set->previous_level(), "info");
  EXPECT_EQ(set->level(), "debug");
  EXPECT_THAT(cistern_.Call(&AdminRpc::SetLogLevel, "level: 'loud'"), FailsWith("INVALID_REQUEST"));
}

TEST_F(SteeringTest, ReportsOnTheServers) {
  redis_.Command("CONFIG", "SET", "maxmemory", 50'000'000);
  redis_.Command("CONFIG", "SET", "maxmemory-policy", "allkeys-lru");
  const v1::CacheInfo cache = cistern_.Call(&AdminRpc::GetServerInfo)->caches(0);
  EXPECT_EQ(cache.topology(), "standalone");
  ASSERT_THAT(cache.nodes(), SizeIs(1));
  EXPECT_EQ(cache.nodes(0).role(), "primary");
  EXPECT_EQ(cache.nodes(0).eviction_policy(), "allkeys-lru");
  EXPECT_EQ(cache.nodes(0).memory_max_bytes(), 50'000'000);
  EXPECT_THAT(cache.nodes(0).version(), Not(IsEmpty()));
  EXPECT_EQ(cistern_.Metrics().Sum("cistern_redis_up"), 1);
  EXPECT_GT(cistern_.Metrics().Sum("cistern_redis_memory_used_bytes"), 0);
  redis_.Kill();
  EXPECT_TRUE(WaitUntil([&] { return cistern_.Metrics().Sum("cistern_redis_up") == 0; }));
}

TEST(SteeringUnderLoadTest, NoCallFailsAndTheCountsThenAgree) {
  RedisServer redis;
  const CisternProcess cistern(OneCache(redis.url(), kLongTimeouts, "io_threads: 4"));
  std::atomic<bool> steering = true;
  std::atomic<int> increments = 0;
  RunTogether(7, [&](int thread) {
    for (int round = 0; thread == 0 && round < 15; ++round) {
      const std::string limit = std::to_string(1 + round % 4);
      EXPECT_THAT(cistern.Call(&AdminRpc::UpdatePoolConfig,
                               "config {max_total_per_key: " + limit +
                                   " test_on_borrow: " + (round % 2 == 0 ? "true}" : "false}")),
                  Succeeds());
      EXPECT_THAT(cistern.Call(&AdminRpc::ClearPool), Succeeds());
      EXPECT_THAT(cistern.Call(&AdminRpc::SuspendPool), Succeeds());
      EXPECT_THAT(cistern.Call(&AdminRpc::ResumePool), Succeeds());
      EXPECT_THAT(cistern.Call(&AdminRpc::AddConnections), Succeeds());
      EXPECT_THAT(cistern.Call(&AdminRpc::RunEviction), Succeeds());
    }
    if (thread == 0) steering = false;
    for (; steering; ++increments) {
      if (thread % 2 == 0) {
        EXPECT_THAT(cistern.Call(&CacheRpc::Increment, "key: 'n'"), Succeeds());
      } else {
        EXPECT_THAT(cistern.Open(&CacheRpc::Borrow).Ask("args: ['INCR', 'n']"), Succeeds());
      }
    }
  });
  EXPECT_EQ(redis.Command("GET", "n"), std::to_string(increments));

  ASSERT_TRUE(WaitUntil([&] { return PoolOf(cistern, "").active() == 0; }));
  const Held held = Hold(cistern);
  const v1::Pool total = PoolOf(cistern, "");
  const Scrape metrics = cistern.Metrics();
  EXPECT_EQ(metrics.Sum("cistern_pool_active_connections"), total.active());
  EXPECT_EQ(metrics.Sum("cistern_pool_idle_connections"), total.idle());
  EXPECT_EQ(metrics.Sum("cistern_pool_borrowed_total"), total.borrowed_count());
  EXPECT_EQ(total.created_count() - total.destroyed_count(), total.active() + total.idle());
  std::vector<std::string> in_cistern;
  const auto listed = cistern.Call(&AdminRpc::ListConnections);
  for (const auto& row : listed->connections()) {
    in_cistern.push_back(std::to_string(row.redis_client_id()));
  }
  ASSERT_TRUE(
      WaitUntil([&] { return std::ssize(redis.Clients()) == total.active() + total.idle(); }));
  for (const ClientRow& row : redis.Clients()) {
    EXPECT_THAT(in_cistern, testing::Contains(row.at("id")));
  }
}

}  // namespace
}  // namespace cistern::test
