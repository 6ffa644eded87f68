#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "absl/strings/str_cat.h"
#include "tests/end_to_end/near_cache/probes.h"
#include "tests/support/redis_cluster.h"
#include "tests/support/sentinel_group.h"
#include "tests/support/service/cistern_process.h"
#include "tests/support/service/fixtures.h"
#include "tests/support/threads.h"

namespace cistern::test {
namespace {

constexpr char kNearCacheKeys[] = "near_cache: {}\n";

// Writes straight to `primary`, and waits until `cistern` has the value in memory.
[[nodiscard]] bool FollowsWrite(const Client& cistern, RedisServer& primary, const std::string& key,
                                const std::string& value) {
  EXPECT_EQ(primary.Command("SET", key, value), "OK");
  return WaitForNearHit(cistern, key, Finds(value));
}

TEST(NearCacheSentinelTest, FollowsAFailoverAndIsNeverFilledFromTheReplica) {
  const SentinelGroup group;
  const CisternProcess cistern(
      OneCache(group.url(), group.keys() + kNearCacheKeys + "read_from: prefer_replica"));
  ASSERT_TRUE(WaitForTracking(cistern));
  ASSERT_TRUE(FollowsWrite(cistern, group.primary(), "k", "1"));
  EXPECT_EQ(group.replica().CommandCount("get"), 0);

  RedisServer& promoted = group.FailOver();
  EXPECT_TRUE(FollowsWrite(cistern, promoted, "k", "2"));
  EXPECT_TRUE(FollowsWrite(cistern, promoted, "k", "3"));
  EXPECT_EQ(TrackingStep(cistern).node(), promoted.address());
}

TEST(NearCacheSentinelTest, KeepsNothingFromAUrlThatLeadsToAReplica) {
  const SentinelGroup group;
  const CisternProcess cistern(OneCache(group.replica().url(), kNearCacheKeys));
  ASSERT_TRUE(WaitUntil(
      [&] { return testing::Value(TrackingStep(cistern).detail(), HasSubstr("replica")); }));
  EXPECT_THAT(cistern.Get("k"), Misses());
  EXPECT_EQ(NearStats(cistern).entries(), 0);
}

class NearCacheClusterTest : public testing::Test {
 protected:
  explicit NearCacheClusterTest(const ClusterOptions& options = {}) : cluster_(options) {}
  void SetUp() override { ASSERT_TRUE(WaitForTracking(cistern_)); }

  RedisCluster cluster_;
  CisternProcess cistern_{
      OneCache(cluster_.url(), cluster_.keys() + kNearCacheKeys + kLongTimeouts)};
  RedisServer& first_ = cluster_.node(0);
  RedisServer& second_ = cluster_.node(1);
  const std::string key_ = cluster_.KeyOn(first_);
};

TEST_F(NearCacheClusterTest, HearsFromEveryPrimary) {
  for (const auto& node : cluster_.nodes()) {
    const std::string key = cluster_.KeyOn(*node);
    EXPECT_TRUE(FollowsWrite(cistern_, *node, key, "1"));
    EXPECT_TRUE(FollowsWrite(cistern_, *node, key, "2"));
  }
}

TEST_F(NearCacheClusterTest, ALostListenerDropsOnlyItsOwnNodesKeys) {
  SKIP_ON_REDIS_6("ACL rule that denies one subcommand");
  const std::string other = cluster_.KeyOn(second_);
  ASSERT_TRUE(WaitForNearHit(cistern_, key_, Misses()));
  ASSERT_TRUE(WaitForNearHit(cistern_, other, Misses()));
  first_.Command("ACL", "SETUSER", "default", "-client|tracking");
  first_.Command("CLIENT", "KILL", "TYPE", "pubsub");
  ASSERT_TRUE(WaitUntil([&] { return NearStats(cistern_).entries() == 1; }));

  first_.Command("SET", key_, "v");
  EXPECT_THAT(cistern_.Get(key_), Finds("v"));
  EXPECT_THAT(cistern_.Get(other), Misses());
  EXPECT_EQ(second_.CommandCount("get"), 1);
  EXPECT_EQ(TrackingStep(cistern_).node(), first_.address());
  EXPECT_THAT(NearStats(cistern_).tracking_error(), HasSubstr(first_.address()));
}

TEST_F(NearCacheClusterTest, AReadDoesNotWaitForTheFrozenNodeOfAnotherCallersBatch) {
  const std::string request = "keys: ['" + key_ + "', '" + cluster_.KeyOn(second_) + "']";
  second_.Freeze();
  auto both = InBackground([&] { return cistern_.Call(&CacheRpc::GetMany, request); });
  EXPECT_TRUE(WaitUntil([&] { return first_.CommandCount("get") == 1; }));
  EXPECT_THAT(cistern_.Call(&CacheRpc::Get, "key: '" + key_ + "'", {.deadline = kPatience / 2}),
              Misses());
  second_.Thaw();
  EXPECT_THAT(both.get(), Replies("results: [{}, {}]"));
  EXPECT_EQ(NearStats(cistern_).entries(), 2);
}

TEST_F(NearCacheClusterTest, CallersThatMissOneKeyTogetherShareOneRead) {
  constexpr int kCallers = 8;
  first_.Freeze();
  auto reads = InBackground(
      [&] { RunTogether(kCallers, [&](int) { EXPECT_THAT(cistern_.Get(key_), Misses()); }); });
  EXPECT_TRUE(WaitUntil([&] { return NearStats(cistern_).miss_count() == kCallers; }));
  first_.Thaw();
  reads.get();
  EXPECT_EQ(first_.CommandCount("get"), 1);
}

TEST_F(NearCacheClusterTest, ABatchOverSeveralNodesMayNameAKeyTwice) {
  first_.Command("SET", key_, "v");
  EXPECT_THAT(cistern_.Call(&CacheRpc::GetMany, "keys: ['" + key_ + "', '" +
                                                    cluster_.KeyOn(second_) + "', '" + key_ + "']"),
              Replies("results: [{found: true value: 'v'}, {}, {found: true value: 'v'}]"));
}

TEST_F(NearCacheClusterTest, StaysFreshWhileASlotMoves) {
  const int slot = cluster_.SlotOf(key_);
  ASSERT_TRUE(WaitForNearHit(cistern_, key_, Misses()));
  cluster_.BeginMigration(slot, first_, second_);

  // Only the target hears of this write, and what is then read there by ASK is not kept.
  second_.Command("ASKING");
  ASSERT_EQ(second_.Command("SET", key_, "1"), "OK");
  EXPECT_TRUE(WaitUntil([&] { return testing::Value(cistern_.Get(key_), Finds("1")); }));
  EXPECT_EQ(NearStats(cistern_).entries(), 0);

  cluster_.FinishMigration(slot, first_, second_);
  EXPECT_TRUE(FollowsWrite(cistern_, second_, key_, "2"));
  EXPECT_TRUE(FollowsWrite(cistern_, second_, key_, "3"));
}

TEST_F(NearCacheClusterTest, DropsAKeptMissWhoseSlotWentToANewNode) {
  ASSERT_TRUE(WaitForNearHit(cistern_, key_, Misses()));
  RedisServer& added = cluster_.AddNode();
  cluster_.MoveSlots(cluster_.SlotOf(key_), 1, first_, added);
  EXPECT_TRUE(FollowsWrite(cistern_, added, key_, "1"));
  EXPECT_TRUE(FollowsWrite(cistern_, added, key_, "2"));
}

TEST_F(NearCacheClusterTest, ClaimsWorkWhateverBracesAKeyHolds) {
  for (const std::string key : {"plain", "a}b", "a{}b", "{}x", "{tag}x"}) {
    const std::string request = "key: '" + key + "' ";
    const auto fill = [&](const std::string& claim) {
      return cistern_.Call(&CacheRpc::Fill,
                           absl::StrCat(request, "value: 'v' claim: '", claim, "'"));
    };
    const std::string dropped = cistern_.Call(&CacheRpc::GetOrClaim, request)->claim();
    EXPECT_THAT(cistern_.Call(&CacheRpc::DeleteMany, "keys: ['x', '" + key + "']"), Succeeds());
    EXPECT_THAT(fill(dropped), Replies("stored: false")) << key;
    EXPECT_THAT(fill(cistern_.Call(&CacheRpc::GetOrClaim, request)->claim()),
                Replies("stored: true"));
    EXPECT_THAT(cistern_.Get(key), Finds("v"));
  }
}

TEST_F(NearCacheClusterTest, AClaimOutlastsAMigrationThatRefusesItsFill) {
  const std::string request = "key: '" + key_ + "' ";
  const auto claim = cistern_.Call(&CacheRpc::GetOrClaim, request + "claim_ttl {seconds: 600}");
  const std::string fill = request + "value: 'v' claim: '" + claim->claim() + "'";
  const int slot = cluster_.SlotOf(key_);
  cluster_.BeginMigration(slot, first_, second_);
  auto filled = InBackground([&] { return cistern_.Call(&CacheRpc::Fill, fill); });
  EXPECT_TRUE(WaitUntil(
      [&] { return !(IsRedis6() ? second_ : first_).Info("errorstat_TRYAGAIN").empty(); }));
  cluster_.FinishMigration(slot, first_, second_);
  EXPECT_THAT(filled.get(), Replies("stored: true"));
}

struct NearCacheReplicatedClusterTest : NearCacheClusterTest {
  NearCacheReplicatedClusterTest() : NearCacheClusterTest({.replicas = true}) {}
};

TEST_F(NearCacheReplicatedClusterTest, FollowsAFailover) {
  ASSERT_TRUE(FollowsWrite(cistern_, first_, key_, "1"));
  RedisServer& promoted = cluster_.FailOver(first_);
  EXPECT_TRUE(FollowsWrite(cistern_, promoted, key_, "2"));
  EXPECT_TRUE(FollowsWrite(cistern_, promoted, key_, "3"));
}

}  // namespace
}  // namespace cistern::test
