// What one Multiplex stream promises, on one Redis.

#include <csignal>
#include <string>

#include "tests/end_to_end/topologies/topology_fixtures.h"
#include "tests/support/service/multiplex_client.h"
#include "tests/support/temp_dir.h"

namespace cistern::test {
namespace {

using MultiplexTest = RelayedFixture;

constexpr char kCountOnN[] = "operations {increment {key: 'n'}} ";
constexpr char kBriefTimeout[] = "timeout {nanos: 200000000} ";

std::string Times(int count, const std::string& text) {
  std::string all;
  for (int i = 0; i < count; ++i) all += text;
  return all;
}

TEST_F(MultiplexTest, NumbersOperationsAcrossMessagesAndFailsEachAlone) {
  redis_.Command("LPUSH", "list", "v");
  MultiplexClient stream(cistern_);
  stream.Send(SetOperation("a", "1") + GetOperation("list") + "operations {}");
  stream.Send("operations {execute {args: ['BLPOP', 'list', '0']}} " + GetOperation("a"));
  EXPECT_THAT(stream.Await(0), IsProto("set {stored: true}"));
  EXPECT_EQ(stream.Await(1).error().redis_error(), "WRONGTYPE");
  EXPECT_THAT(stream.Await(2), IsError("INVALID_REQUEST"));
  EXPECT_THAT(stream.Await(3), IsError("INVALID_REQUEST"));
  EXPECT_THAT(stream.Await(4), IsProto("get {found: true value: '1'}"));
  EXPECT_THAT(stream.stream().Finish(), Succeeds());
  EXPECT_EQ(cistern_.Metrics().Sum("cistern_operations_total", {{"operation", "get"}}), 2);
}

TEST_F(MultiplexTest, KeepsTheOrderOfAKeyWithoutWaiting) {
  MultiplexClient stream(cistern_);
  for (int i = 0; i < 700; ++i) {
    stream.Send((i % 3 == 0 ? "operations {execute {args: ['INCR', 'n']}} " : kCountOnN) +
                GetOperation("n"));
  }
  stream.stream().CloseWrites();
  for (std::uint64_t i = 0; i < 700; ++i) {
    ASSERT_EQ(stream.Await(2 * i + 1).get().value(), std::to_string(i + 1));
  }
  EXPECT_THAT(stream.stream().Finish(), Succeeds());
}

// Until Cistern has learned Redis's commands, it must take the "60" of each for a key.
TEST_F(MultiplexTest, CommandsThatAreNotYetKnownTravelTogether) {
  relay_.Hold(Relay::kReplies, "EXPIRE\r\n");
  MultiplexClient stream(cistern_);
  stream.Send(Times(100, "operations {execute {args: ['EXPIRE', 'k', '60']}} "));
  EXPECT_TRUE(WaitUntil([&] { return redis_.CommandCount("expire") == 100; }));
  relay_.Release(Relay::kReplies);
  EXPECT_THAT(stream.Await(99), IsProto("execute {reply {integer: 0}}"));
}

TEST_F(MultiplexTest, AnswersAnEmptyRequestWithItsLimitsWhileRedisIsSilent) {
  MultiplexClient stream(cistern_);
  relay_.Hold(Relay::kReplies);
  stream.Send(GetOperation("a"));
  for (const char* empty : {"", "cache: 'unknown'"}) {
    stream.Send(empty);
    EXPECT_THAT(stream.Read(),
                Replies("limits {max_message_size: 16777216 max_batch_operations: 10000}"));
  }
  relay_.Release(Relay::kReplies);
  EXPECT_THAT(stream.Await(0), IsProto("get {}"));
}

TEST_F(MultiplexTest, AMessageThatFailsWholeAnswersEachOperationAndRunsNone) {
  MultiplexClient stream(cistern_);
  stream.Send("cache: 'unknown' " + Times(2, kCountOnN));
  stream.Send("timeout {seconds: -1} " + Times(2, kCountOnN));
  stream.Send(Times(10'001, kCountOnN));
  for (const int i : {0, 1}) EXPECT_THAT(stream.Await(i), IsError("UNKNOWN_CACHE"));
  for (const int i : {2, 3}) EXPECT_THAT(stream.Await(i), IsError("INVALID_REQUEST"));
  for (int i = 4; i < 10'005; ++i) ASSERT_THAT(stream.Await(i), IsError("TOO_LARGE"));
  EXPECT_THAT(stream.Ask(kCountOnN), IsProto("increment {value: 1}"));
}

TEST_F(MultiplexTest, AMessageThatCannotBeCountedEndsTheStreamAfterEarlierOnes) {
  // No field has the number 0.
  v1::MultiplexRequest broken;
  v1::MultiplexRequest::GetReflection()->MutableUnknownFields(&broken)->AddVarint(0, 1);
  MultiplexClient stream(cistern_);
  relay_.Delay(Relay::kReplies, std::chrono::milliseconds(50));
  stream.Send(kCountOnN);
  stream.Send(broken);
  stream.Send(kCountOnN);
  EXPECT_THAT(stream.Await(0), IsProto("increment {value: 1}"));
  EXPECT_THAT(stream.Read(), FailsWith("INVALID_REQUEST", HasSubstr("MultiplexRequest")));
  EXPECT_EQ(redis_.Command("GET", "n"), "1");
}

TEST_F(MultiplexTest, PastItsTimeoutAWriteIsUnknownIfSentAndOtherwiseNeverSent) {
  MultiplexClient stream(cistern_);
  EXPECT_THAT(stream.Ask(kCountOnN), IsProto("increment {value: 1}"));
  relay_.Hold(Relay::kReplies);
  const auto sent = stream.Send("timeout {seconds: 2} " + (kCountOnN + GetOperation("a")));
  ASSERT_TRUE(WaitUntil([&] { return redis_.Command("GET", "n") == "2"; }));

  const v1::Result waited = stream.Ask(std::string(kBriefTimeout) + kCountOnN);
  EXPECT_THAT(waited, IsError("TIMEOUT"));
  EXPECT_FALSE(waited.error().may_have_applied());
  EXPECT_THAT(stream.Await(sent), IsError("OUTCOME_UNKNOWN"));
  EXPECT_TRUE(stream.Await(sent).error().may_have_applied());
  EXPECT_THAT(stream.Await(sent + 1), IsError("TIMEOUT"));

  relay_.Release(Relay::kReplies);
  EXPECT_THAT(stream.Ask(kCountOnN), IsProto("increment {value: 3}"));
}

TEST_F(MultiplexTest, AWriteThatTimesOutWithoutAConnectionIsNeverSent) {
  ASSERT_THAT(cistern_.Call(&AdminRpc::SuspendPool), Succeeds());
  MultiplexClient stream(cistern_);
  EXPECT_THAT(stream.Ask(std::string(kBriefTimeout) + kCountOnN), IsError("TIMEOUT"));
  ASSERT_THAT(cistern_.Call(&AdminRpc::ResumePool), Succeeds());
  EXPECT_THAT(stream.Ask(kCountOnN), IsProto("increment {value: 1}"));
}

TEST_F(MultiplexTest, AsksToReopenInADrainAndServesUntilTheCallerCloses) {
  MultiplexClient stream(cistern_);
  stream.Ask(kCountOnN);
  cistern_.Signal(SIGTERM);
  EXPECT_THAT(stream.Read(), Replies("reopen: true"));
  EXPECT_THAT(cistern_.Get("n"), Finds("1")) << "the port is still open";
  EXPECT_THAT(MultiplexClient(cistern_).stream().Finish(), FailsWith("SHUTTING_DOWN"));
  const auto last = stream.Send(kCountOnN);
  stream.stream().CloseWrites();
  EXPECT_THAT(stream.Await(last), IsProto("increment {value: 2}"));
  EXPECT_THAT(stream.stream().Finish(), Succeeds());
  EXPECT_EQ(cistern_.Wait(), 0);
}

TEST(MultiplexSettingsTest, AsksToReopenAtTheConnectionsAge) {
  RedisServer redis;
  const CisternProcess cistern(OneCache(redis.url(), kLongTimeouts, "max_connection_age: 1s"));
  MultiplexClient stream(cistern);
  EXPECT_THAT(stream.Read(), Replies("reopen: true"));
  EXPECT_THAT(stream.Ask(kCountOnN), IsProto("increment {value: 1}"));
}

TEST(MultiplexSettingsTest, SplitsResultsOverResponsesAndFailsOnlyOneThatFitsNone) {
  RedisServer redis;
  redis.Command("MSET", "large", std::string(60'000, 'x'), "huge", std::string(70'000, 'x'));
  const CisternProcess cistern(
      OneCache(redis.url(), kLongTimeouts, "limits: {max_message_size: 64KiB}"));
  MultiplexClient stream(cistern);
  stream.Send(Times(5, GetOperation("large")) + GetOperation("huge") +
              "operations {get_and_delete {key: 'huge'}}");
  while (!stream.IsAnswered(6) && !HasFailure()) EXPECT_LE(stream.Read()->ByteSizeLong(), 65'536);
  for (int i = 0; i < 5; ++i) EXPECT_THAT(stream.Await(i).get().value(), SizeIs(60'000));
  for (const int i : {5, 6}) {
    EXPECT_THAT(stream.Await(i), IsError("TOO_LARGE"));
    EXPECT_EQ(stream.Await(i).error().may_have_applied(), i == 6);
  }
}

TEST(MultiplexSettingsTest, AnotherCacheIsNotDelayedAndAccessHoldsForEachOperation) {
  RedisServer frozen;
  RedisServer sound;
  const TempDir directory;
  directory.Write("token", "shop-token-0123456789");
  const CisternProcess cistern(
      "caches: {a: {url: '" + frozen.url() +
          "', command_timeout: 30s, connect_timeout: 30s, pool: {max_wait: 30s}}, b: {url: '" +
          sound.url() + "'}, c: {url: '" + sound.url() +
          "'}}\n"
          "clients: {shop: {token_file: " +
          directory.Path("token") + ", caches: {a: write, b: read}}}",
      {.client = {.token = "shop-token-0123456789"}});
  MultiplexClient stream(cistern);
  frozen.Freeze();
  stream.Send("cache: 'a' " + SetOperation("k", "v"));
  EXPECT_THAT(stream.Ask("cache: 'b' " + GetOperation("k")), IsProto("get {}"));
  EXPECT_THAT(stream.Ask("cache: 'b' " + SetOperation("k", "v")), IsError("NOT_ALLOWED"));
  EXPECT_THAT(stream.Ask("cache: 'c' " + GetOperation("k")), IsError("NOT_ALLOWED"));
  EXPECT_FALSE(stream.IsAnswered(0));
  frozen.Thaw();
  EXPECT_THAT(stream.Await(0), IsProto("set {stored: true}"));

  const Client stranger = cistern.NewClient({.token = "wrong"});
  EXPECT_THAT(MultiplexClient(stranger).Read(), FailsWith("UNAUTHENTICATED"));
}

using MultiplexClusterTest = ClusterFixture;

TEST_F(MultiplexClusterTest, AFrozenShardDelaysOnlyItsOwnAndCannotUseUpTheBound) {
  MultiplexClient stream(cistern_);
  stream.Await(stream.Send(GetOperation(a_) + GetOperation(b_)) + 1);
  cluster_.node(0).Freeze();
  const Proto<v1::MultiplexRequest> mixed(Times(4999, GetOperation(a_)) + SetOperation(b_, "v"));
  std::uint64_t first = 0;
  for (int i = 0; i < 14; ++i) {
    first = stream.Send(mixed);
    ASSERT_THAT(stream.Await(first + 4999), IsProto("set {stored: true}"));
  }
  EXPECT_THAT(stream.Await(first), IsError("OVERLOADED"));
  EXPECT_FALSE(stream.IsAnswered(2));
  cluster_.node(0).Thaw();
  for (std::uint64_t i = 2; i < first; ++i) stream.Await(i);
  EXPECT_THAT(stream.Await(2), IsProto("get {}"));
  EXPECT_THAT(stream.Ask(GetOperation(a_)), IsProto("get {}"));
}

TEST_F(MultiplexClusterTest, KeepsTheOrderOfAKeyWhoseSlotMoves) {
  const Proto<v1::MultiplexRequest> count("operations {increment {key: '" + a_ + "'}}");
  MultiplexClient stream(cistern_);
  std::uint64_t last = 0;
  const auto send_some = [&] {
    for (int i = 0; i < 100; ++i) last = stream.Send(count);
  };
  const int slot = cluster_.SlotOf(a_);
  stream.Ask(count);
  send_some();
  cluster_.BeginMigration(slot, cluster_.node(0), cluster_.node(1));
  send_some();
  cluster_.MoveKey(a_, cluster_.node(0), cluster_.node(1));
  send_some();
  cluster_.FinishMigration(slot, cluster_.node(0), cluster_.node(1));
  send_some();
  for (std::uint64_t i = 0; i <= last; ++i) ASSERT_EQ(stream.Await(i).increment().value(), i + 1);
}

TEST(MultiplexReplicaTest, AReadBehindAnUnansweredWriteGoesToThePrimary) {
  SentinelGroup group;
  const CisternProcess cistern(
      CacheOn(group, std::string(kLongTimeouts) + "read_from: prefer_replica"));
  MultiplexClient stream(cistern);
  RedisServer& primary = group.primary();
  RedisServer& replica = group.replica();
  ASSERT_TRUE(WaitUntil([&] {
    stream.Ask(GetOperation("k"));
    return replica.CommandCount("get") > 0;
  }));
  const auto reads_on_replica = replica.CommandCount("get");
  primary.Freeze();
  stream.Send(SetOperation("k", "new"));
  const auto read = stream.Send(GetOperation("k"));
  EXPECT_THAT(stream.Ask(GetOperation("other")), IsProto("get {}"));
  primary.Thaw();
  EXPECT_THAT(stream.Await(read), IsProto("get {found: true value: 'new'}"));
  EXPECT_EQ(replica.CommandCount("get"), reads_on_replica + 1);
}

TEST(MultiplexReplicaTest, AFrozenReplicaCannotUseUpItsPrimarysBound) {
  SentinelGroup group;
  const CisternProcess cistern(
      CacheOn(group, std::string(kLongTimeouts) + "read_from: prefer_replica"));
  MultiplexClient stream(cistern);
  RedisServer& replica = group.replica();
  ASSERT_TRUE(WaitUntil([&] {
    stream.Ask(GetOperation("k"));
    return replica.CommandCount("get") > 0;
  }));
  replica.Freeze();
  const Proto<v1::MultiplexRequest> mixed(Times(4999, GetOperation("k")) + SetOperation("b", "v"));
  for (int i = 0; i < 8; ++i) {
    ASSERT_THAT(stream.Await(stream.Send(mixed) + 4999), IsProto("set {stored: true}"));
  }
  replica.Thaw();
}

}  // namespace
}  // namespace cistern::test
