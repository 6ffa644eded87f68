#include <functional>

#include "tests/end_to_end/topologies/topology_fixtures.h"

namespace cistern::test {
namespace {

// Fails over while a scan waits for its caller, and reads on once Cistern has left the old primary.
void ExpectAScanToOutlive(const Client& cistern, RedisServer& primary, RedisServer& replica,
                          const std::function<void()>& fail_over) {
  // Far more than gRPC buffers.
  constexpr int kKeys = 3000;
  MustRun(primary, {"EVAL", "for i = 1, ARGV[1] do redis.call('SET', KEYS[1] .. i, '') end", "1",
                    "{a}" + std::string(10'000, 'x'), std::to_string(kKeys)});
  ASSERT_TRUE(WaitUntil([&] { return IsInStep(replica, primary); }));
  auto scan = cistern.Open(&CacheRpc::Scan, "count: 10");
  auto page = scan.Read();
  fail_over();
  ASSERT_TRUE(WaitUntil([&] { return !PooledNodes(cistern).contains(primary.address()); }));

  std::set<std::string> keys;
  for (; page.ok(); page = scan.Read()) keys.insert(page->keys().begin(), page->keys().end());
  EXPECT_THAT(scan.Finish(), Succeeds());
  EXPECT_EQ(std::ssize(keys), kKeys);
  EXPECT_GT(replica.CommandCount("scan"), 0);
}

TEST(ScanFailoverTest, InACluster) {
  const RedisCluster cluster({.shards = 2, .replicas = true});
  RedisServer& primary = cluster.PrimaryOf("a");
  ExpectAScanToOutlive(CisternProcess(CacheOn(cluster)), primary, cluster.ReplicaOf(primary),
                       [&] { cluster.FailOver(primary); });
}

TEST(ScanFailoverTest, UnderSentinel) {
  SentinelGroup group;
  ExpectAScanToOutlive(CisternProcess(CacheOn(group)), group.node(0), group.node(1),
                       [&] { group.FailOver(); });
}

}  // namespace
}  // namespace cistern::test
