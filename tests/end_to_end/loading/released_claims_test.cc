// A replica of version 0.1.0 and one of today share a Redis. The older one is played by the two
// scripts that are all it sends for a claim; they must stay as they were released.

#include <string>

#include "tests/end_to_end/topologies/topology_fixtures.h"
#include "tests/support/service/multiplex_client.h"

namespace cistern::test {
namespace {

class ReleasedClaimsTest : public testing::Test {
 protected:
  static constexpr char kClaimKey[] = "cistern:claim:{25578}k";
  static constexpr char kOldToken[] = "0123456789abcdef0123456789abcdef";

  // 1 if it has the claim, 0 if it must wait, or the value.
  auto OldTryClaim() {
    return redis_.Command(
        "EVAL",
        "local value=redis.call('GET',KEYS[1]) if value then return value end "
        "local holder=redis.call('GET',KEYS[2]) if holder and holder~=ARGV[1] then return 0 end "
        "redis.call('SET',KEYS[2],ARGV[1],'PX',ARGV[2]) return 1",
        2, "k", kClaimKey, kOldToken, 600000);
  }
  auto OldFill(const std::string& claim) {
    return redis_.Command(
        "EVAL",
        "if redis.call('GET',KEYS[2])~=ARGV[1] then return 0 end "
        "local stored=ARGV[2] and redis.call('SET',KEYS[1],ARGV[2],'NX',unpack(ARGV,3)) "
        "redis.call('DEL',KEYS[2]) return stored and 1 or 0",
        2, "k", kClaimKey, claim, "old");
  }
  v1::GetOrClaimResponse Ask() {
    return MultiplexClient(cistern_)
        .Ask(
            "operations {get_or_claim {key: 'k' claim_ttl {seconds: 600} "
            "refresh_before {seconds: 1000}}}")
        .get_or_claim();
  }
  auto Fill(const std::string& claim, const std::string& rest) {
    return cistern_.Call(&CacheRpc::Fill, "key: 'k' claim: '" + claim + "' " + rest);
  }

  RedisServer redis_;
  CisternProcess cistern_{OneCache(redis_.url(), kLongTimeouts)};
};

TEST_F(ReleasedClaimsTest, EachWaitsForTheOtherAndCanFillItsClaim) {
  ASSERT_EQ(OldTryClaim(), 1);
  EXPECT_TRUE(Ask().busy());
  EXPECT_THAT(Fill(kOldToken, "value: 'new'"), Replies("stored: true"));
  EXPECT_EQ(OldTryClaim(), "new");

  redis_.Command("DEL", "k");
  const std::string claim = Ask().claim();
  EXPECT_EQ(OldTryClaim(), 0);
  EXPECT_EQ(OldFill(claim), 1);
  EXPECT_EQ(Ask().value(), "old");
}

TEST_F(ReleasedClaimsTest, TheOlderWaitsForARefreshAndAFailure) {
  redis_.Command("SET", "k", "v", "EX", 900);
  std::string claim;
  ASSERT_TRUE(WaitUntil([&] { return !(claim = Ask().refresh_claim()).empty(); }));
  EXPECT_EQ(OldTryClaim(), "v");
  redis_.Command("DEL", "k");
  EXPECT_EQ(OldTryClaim(), 0);
  EXPECT_TRUE(Fill(claim, "failure: 'no' retry_after {seconds: 60}").ok());
  EXPECT_EQ(OldTryClaim(), 0);
}

TEST_F(ReleasedClaimsTest, ADeleteByPatternStopsTheOldersLoad) {
  ASSERT_EQ(OldTryClaim(), 1);
  cistern_.Ctl({"del", "--match", "k*"});
  EXPECT_EQ(OldFill(kOldToken), 0);
}

}  // namespace
}  // namespace cistern::test
