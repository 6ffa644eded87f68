#include <string>

#include "tests/end_to_end/programs/printed.h"
#include "tests/end_to_end/topologies/topology_fixtures.h"

namespace cistern::test {
namespace {

// The last count, with how the call ended.
Outcome<v1::DeleteMatchingResponse> DeleteAllMatching(const Client& cistern,
                                                      const std::string& match) {
  v1::DeleteMatchingRequest request;
  request.set_match(match);
  auto stream = cistern.Open(&CacheRpc::DeleteMatching, request);
  v1::DeleteMatchingResponse last;
  for (auto next = stream.Read(); next.ok(); next = stream.Read()) {
    EXPECT_GE(next->deleted_count(), last.deleted_count());
    last = next.response;
  }
  return {stream.Finish(), last};
}

std::string BeginLoad(const Client& cistern, const std::string& key) {
  const std::string named = "key: '" + key + "' ";
  return named + "value: 'late' claim: '" +
         cistern.Call(&CacheRpc::GetOrClaim, named + "claim_ttl {seconds: 600}")->claim() + "'";
}

using DeleteMatchingTest = ServiceFixture;

TEST_F(DeleteMatchingTest, DeletesEveryTypeAndStopsOnlyTheLoadsOfMatchingKeys) {
  redis_.Command("EVAL", "for i = 1, 5000 do redis.call('SET', 'ads:' .. i, 'v') end", 0);
  redis_.Command("HSET", "ads:hash", "f", "v");
  redis_.Command("SET", "shop:1", "v");
  const std::string matching = BeginLoad(cistern_, "ads:loading");
  const std::string lookalike = BeginLoad(cistern_, "shop:{x}ads:1");

  EXPECT_THAT(DeleteAllMatching(cistern_, "ads:*"), Replies("deleted_count: 5001"));
  EXPECT_THAT(cistern_.Call(&CacheRpc::Fill, matching), Replies("stored: false"));
  EXPECT_THAT(cistern_.Call(&CacheRpc::Fill, lookalike), Replies("stored: true"));
  EXPECT_EQ(redis_.Command("DBSIZE"), 2);
  EXPECT_EQ(redis_.CommandCount("keys"), 0);
  EXPECT_EQ(redis_.CommandCount("unlink"), 5001);
  EXPECT_EQ(cistern_.Metrics().Sum("cistern_operations_total", {{"operation", "delete_matching"}}),
            1);
}

TEST_F(DeleteMatchingTest, CountsNoClaimAndAlwaysGivesATotal) {
  BeginLoad(cistern_, "k");
  EXPECT_THAT(cistern_.Open(&CacheRpc::DeleteMatching, "match: '*'").Read(),
              Replies("deleted_count: 0"));
  EXPECT_EQ(redis_.Command("DBSIZE"), 0);
}

TEST_F(DeleteMatchingTest, RefusesAnEmptyPattern) {
  redis_.Command("SET", "k", "v");
  EXPECT_THAT(DeleteAllMatching(cistern_, ""), FailsWith("INVALID_REQUEST", HasSubstr("match")));
  EXPECT_EQ(redis_.Command("DBSIZE"), 1);
}

TEST_F(DeleteMatchingTest, WorksWithTheAclThatScanAndDeleteNeed) {
  redis_.Command("ACL", "SETUSER", "app", "on", ">secret", "~app:*", "+scan", "+del");
  redis_.Command("MSET", "app:1", "v", "app:2", "v");
  BeginLoad(cistern_, "app:3");
  const CisternProcess confined(OneCache("redis://app:secret@" + redis_.address(), kLongTimeouts));
  EXPECT_THAT(confined.Ctl({"del", "--match", "app:*"}), Prints("deleted 2 keys\n"));
}

TEST_F(DeleteMatchingTest, TheNearCacheForgetsTheKeysAtOnce) {
  const CisternProcess cached(
      OneCache(redis_.url(), std::string(kLongTimeouts) + "near_cache: {}"));
  redis_.Command("SET", "ads:1", "v");
  ASSERT_TRUE(WaitUntil([&] {
    return cached.Get("ads:1").ok() &&
           cached.Metrics().Sum("cistern_lookups_total", {{"result", "near_hit"}}) > 0;
  }));
  EXPECT_THAT(DeleteAllMatching(cached, "ads:*"), Replies("deleted_count: 1"));
  EXPECT_THAT(cached.Get("ads:1"), Misses());
}

using RelayedDeleteMatchingTest = RelayedFixture;

TEST_F(RelayedDeleteMatchingTest, StartsAgainIfAnotherRedisTakesTheAddress) {
  RedisServer successor;
  relay_.Hold(Relay::kReplies, "SCAN");
  auto deletion = InBackground([&] { return DeleteAllMatching(cistern_, "*"); });
  ASSERT_TRUE(WaitUntil([&] { return redis_.CommandCount("scan") == 1; }));
  relay_.Retarget(successor.port());
  relay_.Cut();
  relay_.Release(Relay::kReplies);
  EXPECT_THAT(deletion.get(), Replies("deleted_count: 0"));
  EXPECT_EQ(successor.CommandCount("scan"), 4) << "both passes, twice";
}

using DeleteMatchingInClusterTest = ClusterFixture;

TEST_F(DeleteMatchingInClusterTest, ReachesEveryPrimary) {
  for (const std::string& key : {a_, b_}) cistern_.Set(key, "v");
  const std::string load = BeginLoad(cistern_, c_);
  EXPECT_THAT(DeleteAllMatching(cistern_, "[abc]*"), Replies("deleted_count: 2"));
  EXPECT_THAT(cistern_.Call(&CacheRpc::Fill, load), Replies("stored: false"));
}

TEST_F(DeleteMatchingInClusterTest, FailsWhileASlotMigratesAndWorksAfterwards) {
  cistern_.Set(a_, "v");
  const int slot = cluster_.SlotOf(a_);
  cluster_.BeginMigration(slot, cluster_.node(0), cluster_.node(1));
  EXPECT_THAT(DeleteAllMatching(cistern_, "*"),
              FailsWith("REDIS_NOT_READY", HasSubstr("slots are moving")));
  cluster_.MoveKey(a_, cluster_.node(0), cluster_.node(1));
  cluster_.FinishMigration(slot, cluster_.node(0), cluster_.node(1));
  EXPECT_THAT(DeleteAllMatching(cistern_, "*"), Replies("deleted_count: 1"));
}

// The pattern's one key moves from the primary that is scanned last to one that is done.
TEST_F(DeleteMatchingInClusterTest, StartsAgainIfAKeyMovesBehindTheScan) {
  RedisServer& large = cluster_.node(1);
  large.Command(
      "EVAL", "for i = 1, 100000 do redis.call('SET', '{' .. KEYS[1] .. '}' .. i, '') end", 1, b_);
  cistern_.Set(a_, "v");
  const CisternProcess paged(OneCache(cluster_.url(), cluster_.keys() + kLongTimeouts,
                                      "limits: {max_batch_operations: 100}"));
  auto deletion = InBackground([&] { return DeleteAllMatching(paged, a_); });
  // The last primary has been scanned for claims, and then for keys.
  ASSERT_TRUE(WaitUntil([&] { return cluster_.node(2).CommandCount("scan") >= 2; }));
  const int slot = cluster_.SlotOf(a_);
  cluster_.MoveSlots(slot, 1, cluster_.node(0), cluster_.node(2));
  const auto outcome = deletion.get();
  if (outcome.ok()) {
    EXPECT_THAT(paged.Get(a_), Misses());
  } else {
    EXPECT_THAT(outcome.message, HasSubstr("a scan could miss keys"));
  }
}

}  // namespace
}  // namespace cistern::test
