
#include "absl/strings/str_cat.h"
#include "tests/end_to_end/topologies/topology_fixtures.h"

namespace cistern::test {
namespace {

using Subscription = ServerStream<v1::SubscribeRequest, v1::SubscribeResponse>;

Subscription Subscribed(const Client& client, const std::string& request) {
  Subscription stream = client.Open(&CacheRpc::Subscribe, request);
  EXPECT_THAT(stream.Read(), Replies("subscribed: true"));
  return stream;
}

using SubscribeTest = ServiceFixture;

TEST_F(SubscribeTest, DeliversByChannelAndByPatternInOrder) {
  auto stream = Subscribed(cistern_, "channels: ['a', 'a', '\\000\\377'] patterns: ['b*', 'a']");
  redis_.Command("PUBLISH", "other", "unheard");
  redis_.Command("PUBLISH", "a", "1");
  redis_.Command("PUBLISH", std::string("\0\xff", 2), "");
  ASSERT_THAT(cistern_.Execute({"PUBLISH", "bee", "2"}), Succeeds());
  EXPECT_THAT(stream.Read(), Replies("channel: 'a' payload: '1'"));
  EXPECT_THAT(stream.Read(), Replies("channel: 'a' pattern: 'a' payload: '1'"));
  EXPECT_THAT(stream.Read(), Replies("channel: '\\000\\377'"));
  EXPECT_THAT(stream.Read(), Replies("channel: 'bee' pattern: 'b*' payload: '2'"));
}

TEST_F(SubscribeTest, SharesOneConnectionForAsLongAsAnyoneListens) {
  std::vector<Subscription> streams;
  streams.reserve(50);
  for (int i = 0; i < 50; ++i) {
    streams.push_back(Subscribed(cistern_, absl::StrCat("channels: ['all', 'own", i, "']")));
  }
  EXPECT_THAT(redis_.Clients("cistern:default:listener"), SizeIs(1));
  EXPECT_EQ(redis_.Command("PUBLISH", "all", "1"), 1);
  for (auto& stream : streams) EXPECT_THAT(stream.Read(), Replies("channel: 'all' payload: '1'"));

  streams.pop_back();
  EXPECT_TRUE(WaitUntil([&] { return redis_.Command("PUBLISH", "own49", "2") == 0; }));
  redis_.Command("PUBLISH", "all", "3");
  EXPECT_THAT(streams[0].Read(), Replies("channel: 'all' payload: '3'"));
  streams.clear();
  EXPECT_TRUE(WaitUntil([&] { return redis_.Clients("cistern:default:listener").empty(); }));
}

TEST_F(SubscribeTest, HearsAllThatFollowsSubscribedWhileOthersComeAndGo) {
  RunTogether(6, [&](int caller) {
    for (int i = 0; i < 30; ++i) {
      auto stream = Subscribed(cistern_, "channels: 'busy'");
      const std::string own = absl::StrCat(caller, "-", i);
      redis_.Command("PUBLISH", "busy", own);
      for (auto next = stream.Read(); next.response.payload() != own; next = stream.Read()) {
        ASSERT_THAT(next, Succeeds());
      }
    }
  });
}

TEST_F(SubscribeTest, RefusesBadRequests) {
  const auto first = [&](const std::string& request) {
    return cistern_.Open(&CacheRpc::Subscribe, request).Read();
  };
  EXPECT_THAT(first(""), FailsWith("INVALID_REQUEST", HasSubstr("channels")));
  EXPECT_THAT(first("patterns: ''"), FailsWith("INVALID_REQUEST", HasSubstr("patterns")));
  EXPECT_THAT(first("channels: ['a', '__redis__:invalidate']"),
              FailsWith("INVALID_REQUEST", HasSubstr("reserved")));
  EXPECT_THAT(first("channels: '" + std::string(5000, 'x') + "'"), FailsWith("TOO_LARGE"));
  EXPECT_THAT(first("cache: 'other' channels: 'a'"), FailsWith("UNKNOWN_CACHE"));
  EXPECT_EQ(redis_.CommandCount("subscribe"), 0);
}

TEST_F(SubscribeTest, ResubscribesAfterAnOutageAndTellsOfTheGap) {
  auto stream = Subscribed(cistern_, "channels: 'a' patterns: 'b*'");
  redis_.Kill();
  // A new channel first: it needs Redis's answer, so by then Cistern knows of the outage.
  for (const char* request : {"channels: 'c'", "channels: 'a'"}) {
    EXPECT_THAT(cistern_.Open(&CacheRpc::Subscribe, request).Read(),
                FailsWith("REDIS_UNREACHABLE", HasSubstr(redis_.address())));
  }
  redis_.Restart();
  EXPECT_THAT(stream.Read(), Replies("gap: true"));
  redis_.Command("PUBLISH", "b", "1");
  redis_.Command("PUBLISH", "a", "2");
  EXPECT_EQ(stream.Read()->payload(), "1");
  EXPECT_EQ(stream.Read()->payload(), "2");
}

TEST_F(SubscribeTest, ADeniedChannelFailsOnlyThoseWhoAskForIt) {
  MustRun(redis_, {"ACL", "SETUSER", "default", "resetchannels", "&open", "&closing"});
  auto bystander = Subscribed(cistern_, "channels: 'open'");
  EXPECT_THAT(cistern_.Open(&CacheRpc::Subscribe, "channels: ['open', 'ping']").Read(),
              FailsWith("REDIS_ERROR", AllOf(HasSubstr("NOPERM"), HasSubstr("'ping'"))));
  auto doomed = Subscribed(cistern_, "channels: 'closing'");
  redis_.Command("PUBLISH", "open", "1");
  EXPECT_EQ(bystander.Read()->payload(), "1");

  // Redis hangs up on a client that has lost the right to one of its channels.
  MustRun(redis_, {"ACL", "SETUSER", "default", "resetchannels", "&open"});
  EXPECT_THAT(doomed.Read(), FailsWith("REDIS_ERROR", HasSubstr("NOPERM")));
  EXPECT_THAT(bystander.Read(), Replies("gap: true"));
}

TEST_F(SubscribeTest, EndsWhenTheServiceStops) {
  auto stream = Subscribed(cistern_, "channels: 'a'");
  cistern_.Signal(SIGTERM);
  EXPECT_THAT(stream.Read(), FailsWith("SHUTTING_DOWN"));
  EXPECT_EQ(cistern_.Wait(), 0);
}

TEST_F(SubscribeTest, EndsWhenAReloadReplacesTheCache) {
  auto stream = Subscribed(cistern_, "channels: 'a'");
  const RedisServer successor;
  cistern_.WriteConfig(OneCache(successor.url(), kLongTimeouts));
  ASSERT_THAT(cistern_.Call(&AdminRpc::ReloadConfig), Succeeds());
  EXPECT_THAT(stream.Read(), FailsWith("SHUTTING_DOWN", HasSubstr("subscribe again")));
  EXPECT_TRUE(WaitUntil([&] { return redis_.Clients().empty(); }));
}

TEST(SubscribeAccessTest, NeedsReadAccessForAsLongAsItLasts) {
  RedisServer redis;
  const TempDir secrets;
  const auto config = [&](const std::string& token) {
    return OneCache(redis.url(), kLongTimeouts,
                    "clients: {reader: {token_file: " + secrets.Write(token, token) +
                        ", caches: {default: read}}}");
  };
  const CisternProcess cistern(config("the-first-token-of-this-test"));
  EXPECT_THAT(cistern.Open(&CacheRpc::Subscribe, "channels: 'a'").Read(),
              FailsWith("UNAUTHENTICATED"));
  const Client reader = cistern.NewClient({.token = "the-first-token-of-this-test"});
  auto stream = Subscribed(reader, "channels: 'a'");
  cistern.WriteConfig(config("the-second-token-of-this-test"));
  ASSERT_THAT(cistern.Call(&AdminRpc::ReloadConfig), Succeeds());
  redis.Command("PUBLISH", "a", "no longer for the reader");
  EXPECT_THAT(stream.Read(), FailsWith("UNAUTHENTICATED"));
}

TEST(SubscribeSilenceTest, ReplacesAConnectionThatHasGoneSilent) {
  RedisServer redis;
  Relay relay(redis.port());
  const CisternProcess cistern(OneCache(relay.url(), "command_timeout: 1s"));
  auto stream = Subscribed(cistern, "channels: 'a'");
  relay.BlackHole();
  EXPECT_THAT(stream.Read(), Replies("gap: true"));
  redis.Command("PUBLISH", "a", "1");
  EXPECT_EQ(stream.Read()->payload(), "1");
}

class SubscribeLimitsTest : public testing::Test {
 protected:
  // Publishes more than gRPC and the kernel will hold for a caller who does not read.
  void ExpectASlowSubscriberToBeCutOff(const std::string& limits) {
    const CisternProcess cistern(OneCache(redis_.url(), kLongTimeouts, "limits: " + limits));
    const Client other = cistern.NewClient();
    auto slow = Subscribed(other, "channels: 'a'");
    auto quick = Subscribed(cistern, "channels: 'a'");
    const Labels cut_off = {{"operation", "subscribe"}, {"outcome", "OVERLOADED"}};
    for (int i = 0; !cistern.Metrics().Has("cistern_operations_total", cut_off); ++i) {
      ASSERT_LT(i, 1000);
      const std::string payload = std::to_string(i) + std::string(200'000, ' ');
      redis_.Command("PUBLISH", "a", payload);
      ASSERT_TRUE(quick.Read()->payload() == payload);
      ASSERT_THAT(cistern.Get("a"), Misses());
    }
    EXPECT_THAT(slow.Finish(), FailsWith("OVERLOADED", HasSubstr("behind")));
  }

  RedisServer redis_;
};

TEST_F(SubscribeLimitsTest, CutsOffASubscriberWhoseOwnQueueIsFull) {
  ExpectASlowSubscriberToBeCutOff("{max_message_size: 1MiB}");
}

TEST_F(SubscribeLimitsTest, CutsOffTheSlowestBeforeOtherCallsRunOutOfMemory) {
  ExpectASlowSubscriberToBeCutOff("{max_message_size: 4MiB, max_pending_bytes: 8MiB}");
}

TEST_F(SubscribeLimitsTest, AnOversizeMessageIsAGapForItsOwnChannelOnly) {
  const CisternProcess cistern(
      OneCache(redis_.url(), kLongTimeouts, "limits: {max_message_size: 1MiB}"));
  auto stream = Subscribed(cistern, "channels: 'a'");
  auto bystander = Subscribed(cistern, "channels: 'b'");
  redis_.Command("PUBLISH", "a", std::string(2 << 20, 'x'));
  redis_.Command("PUBLISH", "a", "1");
  redis_.Command("PUBLISH", "b", "2");
  EXPECT_THAT(stream.Read(), Replies("gap: true"));
  EXPECT_EQ(stream.Read()->payload(), "1");
  EXPECT_EQ(bystander.Read()->payload(), "2");
}

using ClusterSubscribeTest = ClusterFixture;

TEST_F(ClusterSubscribeTest, HearsEveryNodeAndMovesOnFromADeadOne) {
  auto stream = Subscribed(cistern_, "channels: 'a'");
  RedisServer* host = nullptr;
  for (const auto& node : cluster_.nodes()) {
    node->Command("PUBLISH", "a", node->address());
    EXPECT_EQ(stream.Read()->payload(), node->address());
    if (node->Clients("cistern:default:listener").empty()) continue;
    EXPECT_EQ(std::exchange(host, node.get()), nullptr);
  }
  ASSERT_NE(host, nullptr);
  host->Kill();
  EXPECT_THAT(stream.Read(), Replies("gap: true"));
  cluster_.node(host == &cluster_.node(0) ? 1 : 0).Command("PUBLISH", "a", "again");
  EXPECT_EQ(stream.Read()->payload(), "again");
}

}  // namespace
}  // namespace cistern::test
