#include <atomic>
#include <string>

#include "tests/end_to_end/topologies/topology_fixtures.h"

namespace cistern::test {
namespace {

using ShortOfReplicasTest = ServiceFixture;

TEST_F(ShortOfReplicasTest, EveryKindOfWriteIsTriedAgain) {
  redis_.Command("SET", "a", "1");
  for (const char* operations : {
           "operations {increment {key: 'n'}}",
           "operations {increment {key: 'n' ttl {seconds: 99}}}",
           "atomic: true operations {increment {key: 'n'}}",
           "operations {set {key: 'a' value: '1' if_equal: '1'}}",
       }) {
    // Redis 6.2 lets a script write, however few replicas there are.
    if (IsRedis6() && testing::Value(operations, HasSubstr("if_equal"))) continue;
    redis_.Command("CONFIG", "SET", "min-replicas-to-write", 1);
    const std::string errors = redis_.Info("total_error_replies");
    auto write = InBackground([&] { return cistern_.Call(&CacheRpc::Batch, operations); });
    EXPECT_TRUE(WaitUntil([&] { return redis_.Info("total_error_replies") != errors; }));
    redis_.Command("CONFIG", "SET", "min-replicas-to-write", 0);
    EXPECT_EQ(write.get()->failed_count(), 0) << operations;
  }
  EXPECT_EQ(redis_.Command("GET", "n"), "3");
}

TEST(LastingRefusalTest, TooFewReplicasIsNotReadyWithAdvice) {
  const RedisServer redis({.arguments = {"--min-replicas-to-write", "1"}});
  const CisternProcess cistern(OneCache(redis.url(), "command_timeout: 1s"));
  const auto refused = cistern.Set("a", "1");
  EXPECT_THAT(refused, FailsWith("REDIS_NOT_READY", HasSubstr("min-replicas-to-write")));
  EXPECT_EQ(refused.redis_error, "NOREPLICAS");
  EXPECT_THAT(cistern.Get("a"), Misses());
}

class FullRedisTest : public ServiceFixture {
 protected:
  FullRedisTest() {
    redis_.Command("SET", "a", "1", "EX", 500);
    redis_.Command("CONFIG", "SET", "maxmemory", 1);
  }
};

TEST_F(FullRedisTest, WhatNeedsNoMemoryWorks) {
  EXPECT_THAT(cistern_.Call(&CacheRpc::Batch, R"(operations: [
                  {expire {key: 'a' persist: true}}, {get_ttl {key: 'a'}},
                  {expire {key: 'a' persist: true}}, {expire {key: 'none' persist: true}},
                  {expire {key: 'a' ttl {seconds: 5}}}, {delete {key: 'a' if_equal: '1'}}])"),
              Replies(R"(results: [
                  {expire {found: true}}, {get_ttl {found: true}},
                  {expire {found: true}}, {expire {}},
                  {expire {found: true}}, {delete {deleted: true}}])"));
}

TEST_F(FullRedisTest, WhatNeedsMemorySaysSo) {
  const auto full = FailsWith("REDIS_OUT_OF_MEMORY");
  const auto claimed = cistern_.Call(&CacheRpc::GetOrClaim, "key: 'none'");
  EXPECT_THAT(claimed, full);
  EXPECT_EQ(claimed.redis_error, "OOM");
  EXPECT_THAT(cistern_.Call(&CacheRpc::Set, "key: 'a' if_equal: '1'"), full);
  EXPECT_THAT(cistern_.Execute({"EVAL", "redis.call('SET', KEYS[1], 1)", "1", "a"}), full);
}

using ScriptErrorTest = ServiceFixture;

TEST_F(ScriptErrorTest, HasTheWordOfTheCommandThatFailed) {
  redis_.Command("RPUSH", "list", "1");
  EXPECT_EQ(cistern_.Call(&CacheRpc::Delete, "key: 'list' if_equal: '1'").redis_error, "WRONGTYPE");
  EXPECT_THAT(cistern_.Execute({"EVAL", "error('no ROOM left')", "0"}), FailsWith("REDIS_ERROR"));
}

// Returns once Redis answers BUSY. The script runs until it is killed.
RedisClient StartRunawayScript(RedisServer& redis) {
  redis.Command("CONFIG", "SET", "lua-time-limit", 1);
  RedisClient client = redis.Connect();
  client.Send({"EVAL", "while true do end", "0"});
  EXPECT_TRUE(WaitUntil([&] { return redis.Command("PING").error(); }));
  return client;
}

TEST(RemedyTest, ScriptKillNeedsNoEarlierConnectionOrCommandTable) {
  RedisServer redis({.password = "secret"});
  const RedisClient runaway = StartRunawayScript(redis);
  const CisternProcess cistern(OneCache("redis://:secret@" + redis.address() + "/3"));
  EXPECT_THAT(cistern.Execute({"script", "kill"}), Replies("reply {status: 'OK'}"));
  EXPECT_TRUE(WaitUntil([&] { return cistern.Set("a", "1").ok(); }));
  EXPECT_EQ(cistern.Execute({"SCRIPT", "KILL"}).redis_error, "NOTBUSY");
}

TEST(RemedyTest, ScriptKillDoesNotWaitBehindTheScript) {
  RedisServer redis({.arguments = {"--lua-time-limit", "1"}});
  const CisternProcess cistern(OneCache(redis.url(), kLongTimeouts));
  auto script = InBackground([&] { return cistern.Execute({"EVAL", "while true do end", "0"}); });
  ASSERT_TRUE(WaitUntil([&] { return redis.Command("PING").error(); }));
  EXPECT_THAT(cistern.Execute({"SCRIPT", "KILL"}), Succeeds());
  EXPECT_THAT(script.get(), FailsWith("REDIS_ERROR", HasSubstr("killed")));
}

TEST(RemedyTest, ScriptKillFindsTheBusyShard) {
  const RedisCluster cluster;
  const CisternProcess cistern(CacheOn(cluster));
  ASSERT_THAT(cistern.Get("a"), Misses());
  const RedisClient runaway = StartRunawayScript(cluster.node(2));
  EXPECT_THAT(cistern.Execute({"SCRIPT", "KILL"}), Replies("reply {status: 'OK'}"));
  EXPECT_TRUE(WaitUntil([&] { return cluster.node(2).Command("PING") == "PONG"; }));
}

TEST(RemedyTest, ScriptKillReachesASeedThatIsTooBusyToBeDiscovered) {
  const RedisCluster cluster({.shards = 1});
  const RedisClient runaway = StartRunawayScript(cluster.node(0));
  const CisternProcess cistern(CacheOn(cluster));
  EXPECT_THAT(cistern.Execute({"SCRIPT", "KILL"}), Replies("reply {status: 'OK'}"));
  EXPECT_TRUE(WaitUntil([&] { return cistern.Set("a", "1").ok(); }));
}

TEST(RemedyTest, UnpausingDoesNotWaitBehindAPausedWrite) {
  RedisServer redis;
  const CisternProcess cistern(
      OneCache(redis.url(), std::string(kLongTimeouts) + "allow_commands: [CLIENT UNPAUSE]"));
  ASSERT_THAT(cistern.Get("a"), Misses());
  redis.Command("CLIENT", "PAUSE", 100'000, "WRITE");
  auto write = InBackground([&] { return cistern.Set("a", "1"); });
  ASSERT_TRUE(WaitUntil([&] { return redis.Info("blocked_clients") == "1"; }));
  EXPECT_THAT(cistern.Execute({"CLIENT", "UNPAUSE"}), Succeeds());
  EXPECT_THAT(write.get(), Succeeds());
}

TEST(RemedyTest, ObeysThePolicyAndItsLimit) {
  RedisServer redis;
  const CisternProcess cistern(OneCache(redis.url(), kLongTimeouts));
  EXPECT_THAT(cistern.Execute({"SHUTDOWN", "NOSAVE"}), FailsWith("NOT_ALLOWED"));
  EXPECT_THAT(cistern.Execute({"CLIENT", "UNPAUSE"}), FailsWith("NOT_ALLOWED"));

  redis.Freeze();
  std::atomic<int> refused = 0;
  RunTogether(10, [&](int /*caller*/) {
    const bool over_limit = cistern.Execute({"SCRIPT", "KILL"}).reason == "POOL_EXHAUSTED";
    if (over_limit && ++refused == 2) redis.Thaw();
  });
  EXPECT_EQ(refused, 2);
}

}  // namespace
}  // namespace cistern::test
