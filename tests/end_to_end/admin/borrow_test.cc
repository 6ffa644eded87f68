#include <string>
#include <vector>

#include "tests/end_to_end/admin/pool_probe.h"
#include "tests/support/threads.h"

namespace cistern::test {
namespace {

using BorrowTest = ServiceFixture;

TEST_F(BorrowTest, TheFirstMessageBorrowsAndTheEndReturns) {
  auto loan = cistern_.Open(&CacheRpc::Borrow);
  const auto first = loan.Ask("");
  EXPECT_FALSE(first->has_reply());
  EXPECT_EQ(PoolOf(cistern_, "exclusive").active(), 1);
  EXPECT_EQ(loan.Ask("args: ['SET', 'a', '1']")->connection_id(), first->connection_id());
  EXPECT_THAT(loan.Finish(), Succeeds());
  EXPECT_TRUE(WaitUntil([&] { return PoolOf(cistern_, "exclusive").idle() == 1; }));
  EXPECT_EQ(Hold(cistern_).id, first->connection_id());
}

TEST_F(BorrowTest, WatchAbortsATransaction) {
  auto loan = cistern_.Open(&CacheRpc::Borrow);
  for (const bool disturbed : {true, false}) {
    ASSERT_THAT(loan.Ask("args: ['WATCH', 'a']"), Succeeds());
    if (disturbed) redis_.Command("SET", "a", "5");
    ASSERT_THAT(loan.Ask("args: 'MULTI'"), Succeeds());
    EXPECT_THAT(loan.Ask("args: ['INCR', 'a']")->reply(), IsProto("status: 'QUEUED'"));
    EXPECT_THAT(loan.Ask("args: 'EXEC'")->reply(),
                IsProto(disturbed ? "nil: true" : "array {items {integer: 6}}"));
  }
}

TEST_F(BorrowTest, AnErrorFromRedisIsAValue) {
  redis_.Command("LPUSH", "list", "x");
  auto loan = cistern_.Open(&CacheRpc::Borrow);
  EXPECT_THAT(loan.Ask("args: ['GET', 'list']")->reply().error(), HasSubstr("WRONGTYPE"));
  EXPECT_THAT(loan.Ask("args: 'PING'")->reply(), IsProto("status: 'PONG'"));
}

TEST_F(BorrowTest, AnUnknownCommandAbortsItsTransaction) {
  auto loan = cistern_.Open(&CacheRpc::Borrow);
  ASSERT_THAT(loan.Ask("args: 'MULTI'"), Succeeds());
  ASSERT_THAT(loan.Ask("args: ['SET', 'a', '1']"), Succeeds());
  EXPECT_THAT(loan.Ask("args: 'NOSUCH'")->reply().error(),
              testing::StartsWith("ERR unknown command"));
  EXPECT_THAT(loan.Ask("args: 'EXEC'")->reply().error(), HasSubstr("EXECABORT"));
  EXPECT_EQ(redis_.Command("EXISTS", "a"), 0);
}

TEST_F(BorrowTest, TheNextBorrowerGetsACleanConnection) {
  std::uint64_t id = 0;
  {
    auto careless = cistern_.Open(&CacheRpc::Borrow);
    id = careless.Ask("args: ['WATCH', 'a']")->connection_id();
    ASSERT_THAT(careless.Ask("args: 'MULTI'"), Succeeds());
    ASSERT_THAT(careless.Ask("args: ['SET', 'left', '1']"), Succeeds());
  }
  ASSERT_TRUE(WaitUntil([&] { return PoolOf(cistern_, "exclusive").idle() == 1; }));
  redis_.Command("SET", "a", "changed");
  auto next = cistern_.Open(&CacheRpc::Borrow);
  EXPECT_EQ(next.Ask("args: 'MULTI'")->connection_id(), id);
  ASSERT_THAT(next.Ask("args: ['EXISTS', 'left']"), Succeeds());
  EXPECT_THAT(next.Ask("args: 'EXEC'")->reply(), IsProto("array {items {integer: 0}}"));
}

TEST_F(BorrowTest, RefusesWhatWouldChangeTheConnection) {
  for (const std::string args : {"['SELECT', '1']", "'RESET'", "['HELLO', '3']", "['AUTH', 'x']",
                                 "['CLIENT', 'REPLY', 'OFF']", "['CLIENT', 'SETNAME', 'x']",
                                 "['SUBSCRIBE', 'c']", "'MONITOR'", "'QUIT'"}) {
    if (ServerLacks(args)) continue;
    EXPECT_THAT(cistern_.Open(&CacheRpc::Borrow).Ask("args: " + args), FailsWith("INVALID_REQUEST"))
        << args;
  }
  EXPECT_THAT(cistern_.Open(&CacheRpc::Borrow).Ask("args: 'FLUSHALL'"), FailsWith("NOT_ALLOWED"));
}

TEST_F(BorrowTest, ACallerThatCrashesWhileBlockedLeaksNothing) {
  auto loan = cistern_.Open(&CacheRpc::Borrow);
  ASSERT_TRUE(loan.Write("args: ['BLPOP', 'queue', '0']"));
  ASSERT_TRUE(WaitUntil([&] { return redis_.Info("blocked_clients") == "1"; }));
  loan.Cancel();
  EXPECT_TRUE(WaitUntil([&] { return redis_.Clients("cistern:default:exclusive").empty(); }));
  EXPECT_TRUE(WaitUntil([&] { return PoolOf(cistern_, "exclusive").active() == 0; }));
}

TEST_F(BorrowTest, ALostConnectionEndsTheStream) {
  Held held = Hold(cistern_);
  redis_.Kill();
  EXPECT_THAT(held.stream.Read(), FailsWith("REDIS_UNREACHABLE", HasSubstr(redis_.address())));
}

TEST(BorrowLimitTest, ExhaustionNamesItsCauseAndTheHoldersCanBeSeen) {
  const RedisServer redis;
  const CisternProcess cistern(
      OneCache(redis.url(), "pool: {max_total_per_key: 2, max_wait: 200ms}"));
  Held first = Hold(cistern);
  const Held second = Hold(cistern);
  ASSERT_THAT(first.stream.Ask("args: ['GET', 'private-key']"), Succeeds());
  EXPECT_THAT(cistern.Open(&CacheRpc::Borrow).Ask(""),
              FailsWith("POOL_EXHAUSTED", AllOf(HasSubstr("default"), HasSubstr("oldest"))));
  EXPECT_THAT(cistern.Get("a"), Misses());
  EXPECT_EQ(PoolOf(cistern, "exclusive").timeout_count(), 1);

  const auto listed = cistern.Call(&AdminRpc::ListConnections, "lane: 'exclusive'");
  ASSERT_THAT(listed->connections(), SizeIs(2));
  const v1::Connection& connection = listed->connections(0);
  EXPECT_EQ(connection.id(), first.id);
  EXPECT_EQ(connection.state(), v1::CONNECTION_STATE_ALLOCATED);
  EXPECT_THAT(connection.borrower().peer(), HasSubstr("127.0.0.1:"));
  EXPECT_EQ(connection.borrower().rpc(), "Borrow");
  EXPECT_EQ(connection.borrower().last_command(), "GET");
  EXPECT_TRUE(connection.has_create_time() && connection.has_last_use_time());
}

TEST(AbandonmentTest, MaintenanceReclaimsAnUnusedLeaseButNotABlockedOne) {
  RedisServer redis;
  const CisternProcess cistern(OneCache(
      redis.url(), "pool: {remove_abandoned_timeout: 1s, time_between_eviction_runs: 50ms}"));
  auto blocked = cistern.Open(&CacheRpc::Borrow);
  ASSERT_TRUE(blocked.Write("args: ['BLPOP', 'queue', '0']"));
  ASSERT_TRUE(WaitUntil([&] { return redis.Info("blocked_clients") == "1"; }));
  auto forgotten = cistern.Open(&CacheRpc::Borrow);
  ASSERT_THAT(forgotten.Ask("args: ['GET', 'a']"), Succeeds());

  EXPECT_THAT(forgotten.Read(), FailsWith("LEASE_REVOKED", HasSubstr("remove_abandoned_timeout")));
  EXPECT_TRUE(cistern.WaitForLog("abandoned connection from peer 127.0.0.1:"));
  EXPECT_THAT(cistern.log(), HasSubstr("last command GET"));
  redis.Command("RPUSH", "queue", "job");
  EXPECT_THAT(blocked.Read()->reply().array().items(), SizeIs(2));
}

TEST(AbandonmentTest, ABorrowOnAnExhaustedKeyReclaims) {
  const RedisServer redis;
  const CisternProcess cistern(
      OneCache(redis.url(),
               "pool: {max_total_per_key: 1, max_wait: 50ms, "
               "remove_abandoned_timeout: 300ms, time_between_eviction_runs: -1}"));
  Held forgotten = Hold(cistern);
  EXPECT_TRUE(WaitUntil([&] { return cistern.Open(&CacheRpc::Borrow).Ask("").ok(); }));
  EXPECT_THAT(forgotten.stream.Read(), FailsWith("LEASE_REVOKED"));
  EXPECT_EQ(PoolOf(cistern, "exclusive").abandoned_count(), 1);
}

}  // namespace
}  // namespace cistern::test
