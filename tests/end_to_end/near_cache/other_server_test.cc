#include <string>
#include <vector>

#include "absl/strings/str_split.h"
#include "tests/end_to_end/near_cache/probes.h"
#include "tests/support/service/fixtures.h"

namespace cistern::test {
namespace {

// The relay stands for an address that begins to lead to another Redis, while the old one stays up.
// The parameter is the rules of Cistern's Redis user.
class OtherServerTest : public testing::TestWithParam<const char*> {
 protected:
  std::string Yaml() {
    for (RedisServer* redis : {&old_, &new_}) {
      redis->Run(absl::StrSplit(std::string("ACL SETUSER app on >secret ~* ") + GetParam(), ' '));
      redis->Command("SET", "a", redis == &old_ ? "old" : "new");
    }
    return OneCache("redis://app:secret@" + relay_.address(),
                    std::string(kLongTimeouts) + "near_cache: {max_ttl: -1}");
  }

  void SetUp() override {
    ASSERT_TRUE(WaitForNearHit(cistern_, "a", Finds("old")));
    relay_.Retarget(new_.port());
  }

  void ExpectToFollowTheNewServer() {
    EXPECT_TRUE(WaitForNearHit(cistern_, "a", Finds("new")));
    new_.Command("SET", "a", "newer");
    EXPECT_TRUE(WaitForNearHit(cistern_, "a", Finds("newer")));
  }

  RedisServer old_;
  RedisServer new_;
  Relay relay_{old_.port()};
  CisternProcess cistern_{Yaml()};
};

INSTANTIATE_TEST_SUITE_P(, OtherServerTest,
                         testing::Values("&* +@all",
                                         "resetchannels &__redis__:invalidate &news +get +pttl "
                                         "+client|id +client|tracking +subscribe"),
                         [](const auto& test) {
                           return test.index == 0 ? "WithInfo" : "UnderTheSmallestAcl";
                         });

TEST_P(OtherServerTest, ANewSharedConnectionShowsIt) {
  ASSERT_THAT(cistern_.Call(&AdminRpc::ClearPool, "lane: 'shared'"), Succeeds());
  ASSERT_THAT(cistern_.Get("b"), Misses());
  new_.Command("SET", "b", "1");
  EXPECT_TRUE(WaitForNearHit(cistern_, "b", Finds("1")));
  ExpectToFollowTheNewServer();
}

TEST_P(OtherServerTest, ANewListenerShowsIt) {
  ASSERT_EQ(old_.Command("CLIENT", "KILL", "TYPE", "pubsub"), 1);
  ExpectToFollowTheNewServer();
}

TEST_P(OtherServerTest, ThePollOfInfoShowsItWhileEveryReadIsAHit) {
  ASSERT_THAT(cistern_.Call(&AdminRpc::GetServerInfo), Succeeds());  // Polls now.
  ExpectToFollowTheNewServer();
}

TEST_P(OtherServerTest, SubscribersMoveToo) {
  relay_.Retarget(old_.port());
  auto subscriber = cistern_.Open(&CacheRpc::Subscribe, "channels: 'news'");
  ASSERT_THAT(subscriber.Read(), Replies("subscribed: true"));
  relay_.Retarget(new_.port());
  ASSERT_THAT(cistern_.Call(&AdminRpc::GetServerInfo), Succeeds());
  EXPECT_THAT(subscriber.Read(), Replies("gap: true"));
  EXPECT_TRUE(WaitUntil([&] { return new_.Command("PUBLISH", "news", "x") == 1; }));
}

TEST_P(OtherServerTest, NewConnectionsToTheSameServerCostNoEntry) {
  relay_.Retarget(old_.port());
  ASSERT_THAT(cistern_.Call(&AdminRpc::ClearPool, "lane: 'shared'"), Succeeds());
  ASSERT_THAT(cistern_.Call(&AdminRpc::GetServerInfo), Succeeds());
  ASSERT_THAT(cistern_.Get("b"), Misses());
  EXPECT_EQ(NearStats(cistern_).entries(), 2);
}

}  // namespace
}  // namespace cistern::test
