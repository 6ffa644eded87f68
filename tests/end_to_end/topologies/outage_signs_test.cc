// What doctor, health and the metrics say of a cluster or a Sentinel group in trouble.

#include <string>

#include "tests/end_to_end/programs/printed.h"
#include "tests/end_to_end/topologies/topology_fixtures.h"
#include "tests/support/service/standard_services.h"
#include "tests/support/wait.h"

namespace cistern::test {
namespace {

using testing::ContainsRegex;

bool GaugeBecomes(const CisternProcess& cistern, const char* name, double value) {
  return WaitUntil([&] { return cistern.Metrics().Sum(name, {{"cache", "default"}}) == value; });
}

bool CacheHealthBecomes(const CisternProcess& cistern, const char* status) {
  return WaitUntil([&] { return CheckHealth(cistern.channel(), "cache/default") == status; });
}

TEST(OutageSignsTest, SlotsWithoutAPrimary) {
  const RedisCluster cluster({.shards = 1});
  RedisServer& node = cluster.node(0);
  ASSERT_EQ(node.Command("CONFIG", "SET", "cluster-require-full-coverage", "no"), "OK");
  const CisternProcess cistern(CacheOn(cluster));
  EXPECT_THAT(cistern.Ctl({"doctor"}), Prints(ContainsRegex("discover +ok.*slots +ok")));
  EXPECT_TRUE(CacheHealthBecomes(cistern, "SERVING"));
  EXPECT_TRUE(GaugeBecomes(cistern, "cistern_redis_unserved_slots", 0));

  ASSERT_EQ(node.Command("CLUSTER", "DELSLOTS", 7, 8, 9), "OK");
  EXPECT_THAT(cistern.Ctl({"doctor"}), Prints(ContainsRegex("slots +FAILED .* 3 of 16384"), 1));
  EXPECT_TRUE(CacheHealthBecomes(cistern, "NOT_SERVING"));
  EXPECT_TRUE(GaugeBecomes(cistern, "cistern_redis_unserved_slots", 3));

  ASSERT_EQ(node.Command("CLUSTER", "ADDSLOTS", 7, 8, 9), "OK");
  EXPECT_THAT(cistern.Ctl({"doctor"}), Prints(Not(HasSubstr("What to do"))));
  EXPECT_TRUE(CacheHealthBecomes(cistern, "SERVING"));
  EXPECT_TRUE(GaugeBecomes(cistern, "cistern_redis_unserved_slots", 0));
}

TEST(OutageSignsTest, ANodeThatSaysTheClusterIsDownServesNoSlot) {
  const RedisCluster cluster({.shards = 1});
  RedisServer& node = cluster.node(0);
  ASSERT_EQ(node.Command("CONFIG", "SET", "cluster-require-full-coverage", "yes"), "OK");
  ASSERT_EQ(node.Command("CLUSTER", "DELSLOTS", 7), "OK");
  ASSERT_TRUE(WaitUntil([&] { return node.Command("GET", "a").error(); }));

  const CisternProcess cistern(CacheOn(cluster));
  EXPECT_THAT(cistern.Ctl({"doctor", "--node", node.address()}),
              Prints(ContainsRegex("cluster +FAILED .*CLUSTERDOWN"), 1));
  EXPECT_TRUE(GaugeBecomes(cistern, "cistern_redis_unserved_slots", 16384));
  EXPECT_EQ(CheckHealth(cistern.channel(), "cache/default"), "NOT_SERVING");
}

TEST(OutageSignsTest, NoSentinelIsLeft) {
  const SentinelGroup group;
  const CisternProcess cistern(CacheOn(group));
  EXPECT_TRUE(GaugeBecomes(cistern, "cistern_redis_discovery_up", 1));
  EXPECT_FALSE(cistern.Metrics().Has("cistern_redis_unserved_slots"));

  for (const auto& sentinel : group.sentinels()) sentinel->Kill();
  EXPECT_THAT(cistern.Ctl({"doctor"}),
              Prints(ContainsRegex("discover +warning .*no sentinel is reachable.*failover")));
  EXPECT_TRUE(GaugeBecomes(cistern, "cistern_redis_discovery_up", 0));
  EXPECT_THAT(cistern.Set("a", "1"), Succeeds());
  EXPECT_TRUE(CacheHealthBecomes(cistern, "SERVING"));

  group.sentinel(0).Restart();
  EXPECT_TRUE(GaugeBecomes(cistern, "cistern_redis_discovery_up", 1));
}

TEST(OutageSignsTest, AFailoverOfAClusterIsNoFault) {
  const RedisCluster cluster({.replicas = true});
  const CisternProcess cistern(CacheOn(cluster));
  ASSERT_THAT(cistern.Get("a"), Misses());
  const RedisServer& promoted = cluster.FailOver(cluster.node(0));
  EXPECT_THAT(cistern.Ctl({"doctor"}),
              Prints(ContainsRegex(promoted.address() + " +role +ok +[^ ]+ +primary")));
}

TEST(OutageSignsTest, APlainServerIsNeitherAClusterNorASentinel) {
  const RedisServer redis;
  const CisternProcess as_cluster(OneCache(redis.url(), "cluster: {}"));
  EXPECT_THAT(as_cluster.Ctl({"doctor"}), Prints(HasSubstr("remove `cluster`"), 1));
  EXPECT_TRUE(GaugeBecomes(as_cluster, "cistern_redis_discovery_up", 0));
  EXPECT_TRUE(GaugeBecomes(as_cluster, "cistern_redis_unserved_slots", 16384));

  const CisternProcess as_sentinel(
      OneCache(redis.url(), "sentinel: {master: m, nodes: ['" + redis.address() + "']}"));
  EXPECT_THAT(as_sentinel.Ctl({"doctor"}), Prints(HasSubstr("remove `sentinel`"), 1));
}

}  // namespace
}  // namespace cistern::test
