#include <string>

#include "tests/support/free_port.h"
#include "tests/support/service/fixtures.h"
#include "tests/support/wait.h"

namespace cistern::test {
namespace {

bool WaitForWrites(const Client& client) {
  return WaitUntil([&] { return client.Set("a", "1").ok(); });
}

TEST(RedisStateTest, DownAtTheStart) {
  RedisServer redis;
  redis.Kill();
  const CisternProcess cistern(OneCache(redis.url()));
  // The later calls come during the back-off, and must read the same.
  for (int i = 0; i < 3; ++i) {
    EXPECT_THAT(cistern.Get("a"), FailsWith("REDIS_UNREACHABLE",
                                            AllOf(HasSubstr("default"), HasSubstr(redis.address()),
                                                  HasSubstr("Connection refused"))));
  }
  EXPECT_THAT(cistern.Execute({"HLEN", "h"}), FailsWith("REDIS_UNREACHABLE"));
  EXPECT_THAT(cistern.Call(&AdminRpc::ListPools, "lane: 'shared'")->pools(0).last_error(),
              HasSubstr("Connection refused"));
  redis.Restart();
  EXPECT_TRUE(WaitForWrites(cistern));
  EXPECT_THAT(cistern.Execute({"HLEN", "h"}), Succeeds());
}

TEST(RedisStateTest, Loading) {
  SKIP_ON_REDIS_6("setting to answer while it loads a small data set");
  // It takes a millisecond a key, and answers commands meanwhile.
  RedisServer redis({.arguments = {"--key-load-delay", "1000",
                                   "--loading-process-events-interval-bytes", "1024"}});
  redis.Command("SELECT", 2);
  redis.Command("DEBUG", "POPULATE", 100'000);
  redis.Command("SAVE");
  redis.Restart();
  ASSERT_EQ(redis.Info("loading"), "1");

  const CisternProcess cistern(OneCache(redis.url() + "/2", "command_timeout: 1s"));
  EXPECT_THAT(cistern.Set("early", "1"), FailsWith("REDIS_NOT_READY", HasSubstr("LOADING")));
  ASSERT_EQ(redis.Command("CONFIG", "SET", "key-load-delay", 0), "OK");
  ASSERT_TRUE(WaitForWrites(cistern));
  EXPECT_THAT(cistern.Get("key:7"), Finds("value:7"));
  EXPECT_THAT(cistern.Get("early"), Misses());
}

TEST(RedisStateTest, ANewConnectionIsInTheSameDatabase) {
  RedisServer redis;
  const CisternProcess cistern(OneCache(redis.url() + "/2"));
  ASSERT_THAT(cistern.Set("before", "1"), Succeeds());
  ASSERT_GE(redis.Command("CLIENT", "KILL", "TYPE", "normal").integer, 1);
  ASSERT_THAT(cistern.Get("before"), Finds("1"));
  ASSERT_THAT(cistern.Set("after", "1"), Succeeds());
  EXPECT_EQ(redis.Command("DBSIZE"), 0);
  redis.Command("SELECT", 2);
  EXPECT_EQ(redis.Command("EXISTS", "before", "after"), 2);
}

TEST(RedisStateTest, ClosingIdleConnectionsGoesUnnoticed) {
  RedisServer redis({.arguments = {"--timeout", "1"}});
  const CisternProcess cistern(OneCache(redis.url()));
  ASSERT_THAT(cistern.Set("a", "1"), Succeeds());
  ASSERT_TRUE(WaitUntil([&] { return redis.Clients().empty(); }));
  EXPECT_THAT(cistern.Set("a", "2"), Replies("stored: true"));
}

TEST(RedisStateTest, ADemotedPrimaryIsLeftForTheNewOne) {
  RedisServer demoted;
  RedisServer promoted;
  Relay address(demoted.port());
  const CisternProcess cistern(OneCache(address.url(), kLongTimeouts));
  ASSERT_THAT(cistern.Set("a", "1"), Succeeds());
  ASSERT_THAT(cistern.Execute({"BLPOP", "queue", "0.01"}), Succeeds());

  demoted.Command("REPLICAOF", "127.0.0.1", promoted.port());
  address.Retarget(promoted.port());
  EXPECT_THAT(cistern.Set("a", "2"), Succeeds());
  EXPECT_EQ(promoted.Command("GET", "a"), "2");
  EXPECT_TRUE(WaitUntil([&] { return demoted.Clients("cistern:default:shared").empty(); }));
  EXPECT_THAT(cistern.Execute({"BLPOP", "queue", "0.01"}), Succeeds());
}

TEST(RedisStateTest, AReplicaServesReadsAndExplainsWrites) {
  const RedisServer replica(
      {.arguments = {"--replicaof", "127.0.0.1", std::to_string(FreePort())}});
  const CisternProcess cistern(OneCache(replica.url(), "command_timeout: 1s"));
  EXPECT_THAT(cistern.Set("a", "1"), FailsWith("REDIS_NOT_READY", HasSubstr("READONLY")));
  EXPECT_THAT(cistern.Get("a"), Misses());
}

TEST(RedisStateTest, BusyWithAScript) {
  RedisServer redis({.arguments = {"--lua-time-limit", "1"}});
  const CisternProcess cistern(OneCache(redis.url(), "command_timeout: 1s"));
  ASSERT_THAT(cistern.Get("a"), Misses());
  RedisClient other = redis.Connect();
  other.Send({"EVAL", "while true do end", "0"});
  ASSERT_TRUE(WaitUntil([&] { return redis.Command("PING").error(); }));
  EXPECT_THAT(cistern.Set("early", "1"), FailsWith("REDIS_NOT_READY", HasSubstr("BUSY")));
  redis.Command("SCRIPT", "KILL");
  EXPECT_TRUE(WaitForWrites(cistern));
  EXPECT_THAT(cistern.Get("early"), Misses());
}

TEST(RedisStateTest, AValueThatRedisFindsTooLargeFailsAlone) {
  RedisServer redis({.arguments = {"--proto-max-bulk-len", "1mb"}});
  const CisternProcess cistern(OneCache(redis.url(), kLongTimeouts));
  v1::BatchRequest request =
      Proto<v1::BatchRequest>("operations: [{set {key: 'large'}}, {increment {key: 'n'}}]").message;
  // More than the sockets hold, so that Redis objects before the next command is written.
  request.mutable_operations(0)->mutable_set()->mutable_value()->resize(12'000'000);
  const auto batch = cistern.Call(&CacheRpc::Batch, request);
  ASSERT_THAT(batch->results(), ElementsAre(IsError("TOO_LARGE"), IsProto("increment {value: 1}")));
  EXPECT_THAT(batch->results(0).error().message(), HasSubstr("proto-max-bulk-len"));
  EXPECT_EQ(redis.Command("GET", "n"), "1");
}

TEST(RedisStateTest, NoRoomForAnotherClient) {
  RedisServer redis;
  ASSERT_EQ(redis.Command("CONFIG", "SET", "maxclients", 1), "OK");
  const CisternProcess cistern(OneCache(redis.url()));
  const auto refused = cistern.Set("a", "1");
  EXPECT_EQ(refused.code, grpc::UNAVAILABLE);
  EXPECT_THAT(refused.message, HasSubstr("max number of clients"));
  redis.Command("CONFIG", "SET", "maxclients", 100);
  EXPECT_TRUE(WaitForWrites(cistern));
}

}  // namespace
}  // namespace cistern::test
