#include <algorithm>
#include <csignal>

#include "tests/end_to_end/topologies/topology_fixtures.h"

namespace cistern::test {
namespace {

const std::string& PreferReplica() {
  static const std::string keys = std::string("read_from: prefer_replica\n") + kLongTimeouts;
  return keys;
}

void ExpectReadsToPreferTheReplica(const Client& cistern, RedisServer& primary,
                                   RedisServer& replica) {
  const auto is_read_on = [&](RedisServer& node) {
    const std::int64_t before = node.CommandCount("get");
    EXPECT_THAT(cistern.Get("a"), Finds("1"));
    return node.CommandCount("get") > before;
  };
  ASSERT_THAT(cistern.Set("a", "1"), Succeeds());
  ASSERT_TRUE(WaitUntil([&] { return IsInStep(replica, primary); }));
  EXPECT_TRUE(is_read_on(replica));

  // A batch that writes reads its own write.
  const std::int64_t primary_reads = primary.CommandCount("get");
  ASSERT_THAT(cistern.Call(&CacheRpc::Batch, SetOperation("a", "1") + GetOperation("a")),
              Succeeds());
  EXPECT_EQ(primary.CommandCount("get"), primary_reads + 1);

  // The replica loads a large data set, slowly enough for many reads to meet it.
  MustRun(primary, {"EVAL", "for i = 1, 500 do redis.call('SET', KEYS[1] .. i, ARGV[1]) end", "1",
                    "{a}", std::string(2000, 'x')});
  MustRun(replica, {"CONFIG", "SET", "key-load-delay", "4000", "rdbcompression", "no",
                    "loading-process-events-interval-bytes", "1024"});
  ASSERT_TRUE(WaitUntil([&] { return IsInStep(replica, primary); }));
  auto reloaded = InBackground([&] { return replica.Connect().Run({"DEBUG", "RELOAD"}); });
  ASSERT_TRUE(WaitUntil([&] { return replica.Info("loading") == "1"; }));
  EXPECT_TRUE(is_read_on(primary));
  EXPECT_GT(ErrorCount(replica, "LOADING"), 0);
  EXPECT_EQ(reloaded.get(), "OK");
  EXPECT_TRUE(WaitUntil([&] { return is_read_on(replica); }));

  replica.Kill();
  EXPECT_TRUE(is_read_on(primary));
}

TEST(ReplicaReadsTest, InACluster) {
  SKIP_ON_REDIS_6("setting to answer while it loads a small data set");
  const RedisCluster cluster({.shards = 1, .replicas = true});
  ExpectReadsToPreferTheReplica(CisternProcess(CacheOn(cluster, PreferReplica())), cluster.node(0),
                                cluster.node(1));
}

TEST(ReplicaReadsTest, UnderSentinel) {
  SKIP_ON_REDIS_6("setting to answer while it loads a small data set");
  const SentinelGroup group;
  ExpectReadsToPreferTheReplica(CisternProcess(CacheOn(group, PreferReplica())), group.node(0),
                                group.node(1));
}

TEST(ReplicaReadsTest, WaitForANewReplicaToAnswerAProbe) {
  RedisCluster cluster({.shards = 1});
  const CisternProcess cistern(
      CacheOn(cluster, "read_from: prefer_replica\nconnect_timeout: 5m\ncommand_timeout: 5m"));
  ASSERT_THAT(cistern.Set("a", "1"), Succeeds());
  cistern.Signal(SIGSTOP);  // So that it never sees the replica well.
  RedisServer& replica = cluster.AddNode();
  MustRun(replica, {"CLUSTER", "REPLICATE", cluster.node(0).Command("CLUSTER", "MYID").text});
  cluster.Settle();
  replica.Freeze();
  cistern.Signal(SIGCONT);
  ASSERT_TRUE(WaitUntil([&] { return PooledNodes(cistern).contains(replica.address()); }));
  for (int i = 0; i < 20; ++i) ASSERT_THAT(cistern.Get("a"), Finds("1"));
  replica.Thaw();
  EXPECT_TRUE(WaitUntil([&] { return cistern.Get("a").ok() && replica.CommandCount("get") > 0; }));
}

// The timeouts are longer than the test, so only calls that are over can show the fault.
TEST(ReplicaReadsTest, LeaveAFrozenReplicaUntilItAnswersAProbe) {
  const RedisCluster cluster({.shards = 1, .replicas = true});
  RedisServer& replica = cluster.node(1);
  const CisternProcess cistern(
      CacheOn(cluster, "read_from: prefer_replica\nconnect_timeout: 5m\ncommand_timeout: 5m"));
  ASSERT_THAT(cistern.Get("a"), Misses());
  ASSERT_EQ(replica.CommandCount("get"), 1);
  replica.Freeze();
  ASSERT_TRUE(WaitUntil([&] {
    return cistern.Call(&CacheRpc::Get, "key: 'a'", {.deadline = std::chrono::milliseconds(300)})
        .ok();
  }));
  // For longer than a replica is left alone after any failure.
  EXPECT_FALSE(WaitUntil([&] { return !cistern.Get("a").ok(); }, std::chrono::seconds(3)));

  replica.Thaw();
  const std::int64_t before = replica.CommandCount("get");
  EXPECT_TRUE(
      WaitUntil([&] { return cistern.Get("a").ok() && replica.CommandCount("get") > before + 1; }));
}

TEST(ReplicaReadsTest, AreAllowedOnlyOnConnectionsToReplicas) {
  const RedisCluster cluster({.shards = 1, .replicas = true});
  const CisternProcess cistern(CacheOn(cluster, PreferReplica()));
  const auto all_have_flags = [](RedisServer& node, const std::string& flags) {
    const std::vector<ClientRow> rows = node.Clients("cistern:default:shared");
    return !rows.empty() && std::ranges::all_of(rows, [&](const ClientRow& row) {
      return row.at("flags") == flags;
    });
  };
  const auto roles_are = [&](RedisServer& primary, RedisServer& replica) {
    return cistern.Set("a", "1").ok() && cistern.Get("a").ok() && all_have_flags(primary, "N") &&
           all_have_flags(replica, "r");
  };
  ASSERT_TRUE(WaitUntil([&] { return roles_are(cluster.node(0), cluster.node(1)); }));
  cluster.FailOver(cluster.node(0));
  EXPECT_TRUE(WaitUntil([&] { return roles_are(cluster.node(1), cluster.node(0)); }));
}

TEST(ReplicaReadsTest, AreOffUnlessAskedFor) {
  const SentinelGroup group;
  const CisternProcess cistern(CacheOn(group));
  EXPECT_THAT(cistern.Get("a"), Misses());
  EXPECT_EQ(group.node(0).CommandCount("get"), 1);
  EXPECT_THAT(group.node(1).Clients(), IsEmpty());
}

}  // namespace
}  // namespace cistern::test
