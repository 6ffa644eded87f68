#include <gtest/gtest.h>

#include <chrono>
#include <random>
#include <string>
#include <vector>

#include "tests/faults/near_trial.h"
#include "tests/support/redis_cluster.h"
#include "tests/support/replication.h"
#include "tests/support/sentinel_group.h"

namespace cistern::test {
namespace {

TEST(NearFaultTest, NoStaleValueRemainsInACluster) {
  constexpr int kMovingSlots = 200;
  const RedisCluster cluster({.replicas = true});
  // Half of the keys are in the slots that move.
  std::vector<std::string> tags = NumberedTags(8);
  for (int i = 8; tags.size() < 16; ++i) {
    if (cluster.SlotOf(std::to_string(i)) < kMovingSlots) tags.push_back(std::to_string(i));
  }
  Servers servers{
      .primary_of = [&](const std::string& key) -> RedisServer& { return cluster.PrimaryOf(key); }};
  for (const auto& node : cluster.nodes()) servers.nodes.push_back(node.get());
  NearTrial trial(cluster.url(), cluster.keys(), servers, tags);

  std::mt19937 random(FaultSeed());
  const auto busy_primary = [&]() -> RedisServer& {
    return cluster.PrimaryOf(tags[random() % tags.size()]);
  };
  const auto kill_primary = [&] {
    RedisServer& primary = busy_primary();
    RedisServer& replica = cluster.ReplicaOf(primary);
    cluster.SetNodeTimeout(std::chrono::seconds(1));
    primary.Kill();
    MustReach("the promotion", [&] { return IsPrimary(replica); });
    primary.Restart();
    MustReach("the old primary to step down", [&] { return !IsPrimary(primary); });
    cluster.Settle();
  };
  trial.Inflict({
      {"cut connections", [&] { trial.CutConnections(); }},
      {"reshard",
       [&] { cluster.MoveSlots(0, kMovingSlots, cluster.PrimaryOf(0), cluster.PrimaryOf(16383)); }},
      {"fail over", [&] { cluster.FailOver(busy_primary()); }},
      {"kill a primary", kill_primary},
  });
}

TEST(NearFaultTest, NoStaleValueRemainsUnderSentinel) {
  const SentinelGroup group;
  group.Hurry();
  NearTrial trial(group.url(), group.keys(),
                  {{&group.node(0), &group.node(1)},
                   [&](const std::string&) -> RedisServer& { return group.primary(); }},
                  NumberedTags(16));

  const auto fail_over = [&] {
    group.FailOver();
    group.Settle();
  };
  const auto kill_primary = [&] {
    RedisServer& primary = group.primary();
    const RedisServer& replica = group.replica();
    group.SetDownAfter(std::chrono::seconds(1));
    primary.Kill();
    MustReach("the promotion", [&] { return group.AnySentinelNames(replica); });
    primary.Restart();
    group.Settle();
  };
  trial.Inflict({
      {"cut connections", [&] { trial.CutConnections(); }},
      {"fail over", fail_over},
      {"kill the primary", kill_primary},
  });
}

}  // namespace
}  // namespace cistern::test
