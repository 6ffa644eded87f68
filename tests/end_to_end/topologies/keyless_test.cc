#include <functional>
#include <set>
#include <string>
#include <vector>

#include "tests/end_to_end/topologies/topology_fixtures.h"

namespace cistern::test {
namespace {

using testing::UnorderedElementsAre;

std::vector<std::string> BulksOf(const v1::Value& array) {
  std::vector<std::string> texts;
  for (const v1::Value& item : array.array().items()) texts.push_back(item.bulk());
  return texts;
}

// What a caller gathers with a command of the SCAN family, whose cursor follows `prefix`.
std::set<std::string> WalkCursor(
    const Client& cistern, const std::vector<std::string>& prefix,
    const std::function<void()>& after_first_page = [] {}) {
  std::set<std::string> seen;
  std::string cursor = "0";
  for (int page = 0; page < 1000; ++page) {
    std::vector<std::string> args = prefix;
    args.insert(args.end(), {cursor, "COUNT", "20"});
    const auto reply = cistern.Execute(args);
    if (reply->reply().array().items_size() != 2) break;
    for (const std::string& item : BulksOf(reply->reply().array().items(1))) seen.insert(item);
    cursor = reply->reply().array().items(0).bulk();
    if (cursor == "0") return seen;
    if (page == 0) after_first_page();
  }
  ADD_FAILURE() << "the cursor never came back to 0";
  return seen;
}

class KeylessTest : public testing::Test {
 protected:
  RedisCluster cluster_{{.node = {.config = "cluster-require-full-coverage no\n"}}};
  const std::string b_ = cluster_.KeyOn(cluster_.node(1), "b");
  const std::string c_ = cluster_.KeyOn(cluster_.node(2), "c");
  CisternProcess cistern_{
      CacheOn(cluster_, std::string(kLongTimeouts) + "allow_commands: [KEYS, CLUSTER, SHUTDOWN]")};
};

TEST_F(KeylessTest, AnyLiveNodeServesWhatAnyCan) {
  ASSERT_THAT(cistern_.Get(b_), Misses());
  cluster_.node(0).Kill();
  auto subscriber = cistern_.Open(&CacheRpc::Subscribe, "channels: 'news'");
  ASSERT_THAT(subscriber.Read(), Succeeds());
  EXPECT_THAT(cistern_.Open(&CacheRpc::Borrow).Ask(""), Succeeds());
  ASSERT_THAT(cistern_.Execute({"PUBLISH", "news", "x"}), Succeeds());
  EXPECT_EQ(subscriber.Read()->payload(), "x");
  EXPECT_THAT(cistern_.Execute({"PING"}), Replies("reply {status: 'PONG'}"));
  EXPECT_THAT(cistern_.Execute({"EVAL", "return 1", "0"}), Replies("reply {integer: 1}"));
  EXPECT_THAT(cistern_.Call(&CacheRpc::Batch, "atomic: true operations {execute {args: 'PING'}}"),
              Replies("results {execute {reply {status: 'PONG'}}}"));

  // A part of the answer would be a wrong one.
  EXPECT_THAT(cistern_.Execute({"DBSIZE"}), FailsWith("REDIS_UNREACHABLE"));
  EXPECT_THAT(cistern_.Execute({"SCRIPT", "EXISTS", "a"}), FailsWith("REDIS_UNREACHABLE"));
  EXPECT_THAT(cistern_.Execute({"SHUTDOWN", "NOSAVE"}), FailsWith("REDIS_UNREACHABLE"));
  EXPECT_EQ(cluster_.node(1).Command("PING"), "PONG");
}

TEST_F(KeylessTest, TheRepliesOfAllShardsAreMerged) {
  EXPECT_THAT(cistern_.Execute({"RANDOMKEY"}), Replies("reply {nil: true}"));
  ASSERT_THAT(cistern_.Set(c_, "1"), Succeeds());
  EXPECT_EQ(cistern_.Execute({"RANDOMKEY"})->reply().bulk(), c_);
  const auto batch = cistern_.Call(&CacheRpc::Batch,
                                   SetOperation(b_, "1") + "operations {execute {args: 'DBSIZE'}}");
  EXPECT_EQ(batch->results(1).execute().reply().integer(), 2);
  EXPECT_THAT(BulksOf(cistern_.Execute({"KEYS", "*"})->reply()), UnorderedElementsAre(b_, c_));
  for (const std::string& key : {b_, c_}) {
    EXPECT_TRUE(WaitUntil([&] { return cistern_.Execute({"RANDOMKEY"})->reply().bulk() == key; }));
  }

  const std::string on_one = cluster_.node(0).Command("SCRIPT", "LOAD", "return 1").text;
  const std::string on_all = cistern_.Execute({"SCRIPT", "LOAD", "return 2"})->reply().bulk();
  EXPECT_THAT(cistern_.Execute({"SCRIPT", "EXISTS", on_one, on_all}),
              Replies("reply {array {items: [{integer: 0}, {integer: 1}]}}"));

  EXPECT_THAT(cistern_.Call(&CacheRpc::Batch, "atomic: true operations {execute {args: 'DBSIZE'}}"),
              FailsWith("INVALID_REQUEST", HasSubstr("atomic")));
  EXPECT_EQ(cistern_.Open(&CacheRpc::Borrow)
                .Ask("routing_key: '" + b_ + "' args: 'DBSIZE'")
                ->reply()
                .integer(),
            1);
}

TEST_F(KeylessTest, ACallersOwnScanWalksEveryShard) {
  std::string sets;
  for (int i = 0; i < 300; ++i) sets += SetOperation("key" + std::to_string(i), "1");
  ASSERT_EQ(cistern_.Call(&CacheRpc::Batch, sets)->failed_count(), 0);
  EXPECT_THAT(WalkCursor(cistern_, {"SCAN"}), SizeIs(300));
  // A shard that gains the lowest slot comes to stand behind the cursor.
  const std::string in_slot_0 = "{3560}";
  ASSERT_EQ(cluster_.SlotOf(in_slot_0), 0);
  const auto move_slot = [&] {
    cluster_.MoveSlots(0, 1, cluster_.node(0), cluster_.node(2));
    EXPECT_TRUE(WaitUntil([&] {
      const int redirects = ErrorCount(cluster_.node(0), "MOVED");
      return cistern_.Get(in_slot_0).ok() && ErrorCount(cluster_.node(0), "MOVED") == redirects;
    }));
  };
  EXPECT_THAT(WalkCursor(cistern_, {"SCAN"}, move_slot), SizeIs(300));
  EXPECT_THAT(cistern_.Execute({"SCAN", "x"}), FailsWith("INVALID_REQUEST", HasSubstr("cursor")));
}

TEST_F(KeylessTest, AQuestionAboutASlotGoesToItsOwner) {
  ASSERT_THAT(cistern_.Set(c_, "1"), Succeeds());
  const std::string slot = std::to_string(cluster_.SlotOf(c_));
  EXPECT_EQ(cistern_.Execute({"CLUSTER", "COUNTKEYSINSLOT", slot})->reply().integer(), 1);
  EXPECT_THAT(BulksOf(cistern_.Execute({"CLUSTER", "GETKEYSINSLOT", slot, "5"})->reply()),
              ElementsAre(c_));
}

TEST_F(KeylessTest, AShardedChannelGoesByItsSlot) {
  SKIP_ON_REDIS_6("sharded channels");
  RedisClient subscriber = cluster_.node(2).Connect();
  subscriber.Run({"SSUBSCRIBE", c_});
  EXPECT_THAT(BulksOf(cistern_.Execute({"PUBSUB", "SHARDCHANNELS"})->reply()), ElementsAre(c_));
  cluster_.node(0).Kill();
  EXPECT_EQ(cistern_.Execute({"SPUBLISH", c_, "x"})->reply().integer(), 1);
  EXPECT_EQ(cistern_.Execute({"PUBSUB", "SHARDNUMSUB", c_})->reply().array().items(1).integer(), 1);
}

TEST(EveryNodeTest, ReplicasAreReachedToo) {
  const RedisCluster cluster({.shards = 1, .replicas = true});
  RedisServer& replica = cluster.node(1);
  const CisternProcess cistern(
      CacheOn(cluster, std::string(kLongTimeouts) + "allow_commands: [CONFIG]"));
  ASSERT_THAT(cistern.Execute({"CONFIG", "SET", "timeout", "777"}), Succeeds());
  for (const auto& node : cluster.nodes()) {
    EXPECT_EQ(node->Command("CONFIG", "GET", "timeout").items.at(1), "777");
  }
  const std::string sha = cistern.Execute({"SCRIPT", "LOAD", "return 1"})->reply().bulk();
  EXPECT_EQ(replica.Command("SCRIPT", "EXISTS", sha).items.at(0), 1);

  replica.Kill();
  EXPECT_THAT(cistern.Execute({"SCRIPT", "LOAD", "return 2"}), Succeeds());
  EXPECT_THAT(cistern.Execute({"CONFIG", "SET", "timeout", "0"}),
              FailsWith("OUTCOME_UNKNOWN", HasSubstr(replica.address())));
}

TEST(CursorTest, StaysOnOneServerThoughReadsPreferReplicas) {
  RedisCluster cluster({.shards = 1, .replicas = true});
  RedisServer& primary = cluster.node(0);
  MustRun(cluster.AddNode(), {"CLUSTER", "REPLICATE", primary.Command("CLUSTER", "MYID").text});
  MustRun(primary, {"EVAL",
                    ("for i = 1, 1000 do redis.call('HSET', KEYS[1], 'f' .. i, 1) "
                     "redis.call('SADD', KEYS[2], 'f' .. i) "
                     "redis.call('ZADD', KEYS[3], 1, 'f' .. i) end"),
                    "3", "{a}hash", "{a}set", "{a}sorted"});
  cluster.Settle();
  const CisternProcess cistern(
      CacheOn(cluster, std::string(kLongTimeouts) + "read_from: prefer_replica"));
  ASSERT_TRUE(WaitUntil([&] {
    return cistern.Get("a").ok() && cluster.node(1).CommandCount("get") > 0 &&
           cluster.node(2).CommandCount("get") > 0;
  }));
  EXPECT_THAT(WalkCursor(cistern, {"HSCAN", "{a}hash"}), SizeIs(1001));  // With the value.
  EXPECT_THAT(WalkCursor(cistern, {"SSCAN", "{a}set"}), SizeIs(1000));
  EXPECT_THAT(WalkCursor(cistern, {"ZSCAN", "{a}sorted"}), SizeIs(1001));
}

TEST(ClusterDatabaseTest, TheServerDecides) {
  const bool has_databases = ServerVersion().starts_with("Valkey server v=9");
  const RedisCluster cluster(
      {.shards = 2, .node = {.config = has_databases ? "cluster-databases 4\n" : ""}});
  const CisternProcess cistern(OneCache(cluster.url() + "/2", cluster.keys() + kLongTimeouts));
  const std::string key = cluster.KeyOn(cluster.node(1));
  const auto stored = cistern.Set(key, "1");
  if (has_databases) {
    EXPECT_THAT(cistern.Get(key), Finds("1"));
    EXPECT_THAT(cluster.node(1).Info("db2"), HasSubstr("keys=1"));
  } else {
    EXPECT_THAT(stored.message, HasSubstr("this cluster has only database 0"));
  }
  EXPECT_EQ(stored.ok(), has_databases);
  EXPECT_EQ(cluster.node(1).Info("db0"), "");
}

}  // namespace
}  // namespace cistern::test
