#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <optional>

#include "tests/faults/trial.h"
#include "tests/support/redis_cluster.h"
#include "tests/support/replication.h"
#include "tests/support/service/fixtures.h"

namespace cistern::test {
namespace {

class ClusterFaultTest : public testing::Test {
 protected:
  static constexpr int kMovingSlots = 1000;

  // Most keys are in the slots that move.
  void StartTrial(const std::string& timeouts, bool impatient = false) {
    Habits habits{.hash_tags = NumberedTags(30), .impatient = impatient};
    for (int i = 30; habits.hash_tags.size() < 90; ++i) {
      const std::string tag = std::to_string(i);
      if (cluster_.SlotOf(tag) < kMovingSlots) habits.hash_tags.push_back(tag);
    }
    Servers servers{.primary_of = [&](const std::string& key) -> RedisServer& {
      return cluster_.PrimaryOf(key);
    }};
    for (const auto& node : cluster_.nodes()) servers.nodes.push_back(node.get());
    trial_.emplace(cluster_.url(), cluster_.keys() + timeouts, servers, habits);
  }

  RedisServer& AnyPrimary() { return cluster_.PrimaryOf(static_cast<int>(random_() % 16384)); }

  void Reshard(int slot_count) {
    cluster_.MoveSlots(0, slot_count, cluster_.PrimaryOf(0), cluster_.PrimaryOf(16383));
  }

  // `lose` takes a primary away and waits for its replica to take over; `restore` brings it back.
  void LosePrimary(const std::function<void(RedisServer&, RedisServer&)>& lose,
                   void (RedisServer::*restore)()) {
    RedisServer& primary = AnyPrimary();
    RedisServer& replica = cluster_.ReplicaOf(primary);
    trial_->AllowLossDuring(primary, replica, [&] {
      cluster_.SetNodeTimeout(std::chrono::seconds(1));
      lose(primary, replica);
      (primary.*restore)();
      MustReach("the old primary to step down", [&] { return !IsPrimary(primary); });
    });
    cluster_.Settle();
  }

  void KillPrimary() {
    LosePrimary(
        [&](RedisServer& primary, RedisServer& replica) {
          const std::string key = cluster_.KeyOn(primary);
          primary.Kill();
          trial_->ExpectPromptRecovery(replica, key, [&] { return IsPrimary(replica); });
        },
        &RedisServer::Restart);
  }

  void FreezePrimary() {
    LosePrimary(
        [](RedisServer& primary, RedisServer& replica) {
          primary.Freeze();
          MustReach("the promotion", [&] { return IsPrimary(replica); });
        },
        &RedisServer::Thaw);
  }

  RedisCluster cluster_{{.replicas = true}};
  std::mt19937 random_{FaultSeed()};
  std::optional<Trial> trial_;
};

TEST_F(ClusterFaultTest, ReshardingFailsNothing) {
  StartTrial(kLongTimeouts);
  Reshard(kMovingSlots);
  trial_->FinishAndCheck();
  EXPECT_THAT(trial_->Failures(), IsEmpty());
  EXPECT_THAT(cluster_.node(0).Info("errorstat_ASK"), Not(IsEmpty()));
  EXPECT_THAT(cluster_.node(0).Info("errorstat_MOVED"), Not(IsEmpty()));
}

TEST_F(ClusterFaultTest, APlannedFailoverFailsNoReadAndLosesNoWrite) {
  StartTrial(kLongTimeouts);
  cluster_.FailOver(cluster_.PrimaryOf(0));
  trial_->FinishAndCheck();
  EXPECT_THAT(trial_->Failures(IsUnansweredWrite), IsEmpty());
}

TEST_F(ClusterFaultTest, PromisesHoldThroughEveryFault) {
  StartTrial(kShortTimeouts, /*impatient=*/true);
  trial_->Inflict({
      {"cut connections", [&] { trial_->CutConnections(); }},
      {"stall a primary", [&] { trial_->Stall(AnyPrimary()); }},
      {"reshard", [&] { Reshard(200); }},
      {"fail over", [&] { cluster_.FailOver(AnyPrimary()); }},
      {"kill a primary", [&] { KillPrimary(); }},
      {"freeze a primary until it is replaced", [&] { FreezePrimary(); }},
  });
  trial_->FinishAndCheck();
  EXPECT_THAT(trial_->Failures(), Not(IsEmpty()));
}

}  // namespace
}  // namespace cistern::test
