// Discovery on its own, against real servers that disagree or move.

#include "redis/discovery/discovery.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <atomic>

#include "absl/strings/str_cat.h"
#include "base/errors.h"
#include "redis/runtime.h"
#include "tests/support/await.h"
#include "tests/support/free_port.h"
#include "tests/support/redis_cluster.h"
#include "tests/support/redis_server.h"
#include "tests/support/replication.h"

namespace cistern::test {
namespace {

Address AddressOf(const RedisServer& server) { return {"127.0.0.1", server.port()}; }

// Gives every name the loopback address that is set.
class MovingResolver final : public redis::Resolver {
 public:
  explicit MovingResolver(const std::atomic<const char*>& address) : address_(address) {}
  void Resolve(const std::string& host, Callback done) override {
    done(std::vector<std::string>{host == "seed.test" ? address_.load() : host});
  }

 private:
  const std::atomic<const char*>& address_;
};

class DiscoveryTest : public testing::Test {
 protected:
  ~DiscoveryTest() override { runtime_.Close(); }

  void Start(const redis::Deployment& deployment) {
    auto profile = std::make_shared<redis::Profile>();
    profile->cache = "test";
    profile->deployment = deployment;
    profile->connector = std::make_shared<redis::Connector>(
        runtime_, redis::Connector::Login{.cluster = deployment.cluster.has_value()});
    profile->sentinel_connector =
        std::make_shared<redis::Connector>(runtime_, redis::Connector::Login{.sentinel = true});
    profile->tuning.Set(std::make_shared<redis::Tuning>(redis::Tuning{kPatience, kPatience}));
    discovery_ = redis::MakeDiscovery(runtime_, profile);
    discovery_->Watch([this] { ++changes_; });
  }

  absl::StatusOr<redis::Layout> Discover() {
    return Await(runtime_.main_loop(), discovery_->Discover());
  }
  std::uint16_t PrimaryPort() { return Discover().value().shards.at(0).primary.port; }

  // A cluster of one node.
  static std::unique_ptr<RedisServer> SoleNode(int epoch, RedisOptions options = {}) {
    auto node = std::make_unique<RedisServer>(AsClusterNode(std::move(options)));
    MustRun(*node, {"CLUSTER", "SET-CONFIG-EPOCH", std::to_string(epoch)});
    AddSlots(*node, 0, 16384);
    return node;
  }

  // A sentinel that knows of no other.
  static std::unique_ptr<RedisServer> SoleSentinel(const RedisServer& primary, int epoch) {
    return std::make_unique<RedisServer>(
        RedisOptions{.arguments = {"--sentinel"},
                     .config = absl::StrCat("sentinel monitor main 127.0.0.1 ", primary.port(),
                                            " 2\nsentinel config-epoch main ", epoch)});
  }

  std::atomic<const char*> seed_address_ = "127.0.0.1";
  std::atomic<int> changes_ = 0;
  redis::Runtime runtime_{2, {}, std::make_unique<MovingResolver>(seed_address_)};
  std::unique_ptr<redis::Discovery> discovery_;
};

TEST_F(DiscoveryTest, ResolvesTheSeedsAgainWhenEveryKnownNodeIsGone) {
  auto node = SoleNode(1);
  const std::uint16_t port = node->port();
  MustRun(*node, {"CONFIG", "SET", "cluster-announce-ip", "127.0.0.1"});
  Start({.cluster = {{{{"seed.test", port}}}}});
  ASSERT_TRUE(WaitUntil([&] { return Discover().value().shards[0].primary.host == "127.0.0.1"; }));

  node.reset();
  EXPECT_EQ(ReasonOf(Discover().status()), Reason::kRedisUnreachable);
  node = SoleNode(1, {.listen = Listen::kIpv6, .port = port});
  MustRun(*node, {"CONFIG", "SET", "cluster-announce-ip", "::1"});
  seed_address_ = "::1";
  EXPECT_TRUE(WaitUntil([&] { return Discover().value().shards[0].primary.host == "::1"; }));
}

TEST_F(DiscoveryTest, TakesAnOlderClusterViewOnlyWhenNoNewerOneReturns) {
  const auto newer = SoleNode(5);
  const auto older = SoleNode(1);
  Start({.cluster = {{{AddressOf(*newer), AddressOf(*older)}}}});
  ASSERT_TRUE(WaitUntil([&] { return PrimaryPort() == newer->port(); }));
  newer->Kill();
  EXPECT_EQ(PrimaryPort(), newer->port());
  EXPECT_TRUE(WaitUntil([&] { return PrimaryPort() == older->port(); }));
}

TEST_F(DiscoveryTest, ASentinelThatMissedAFailoverDoesNotUndoIt) {
  const RedisServer old_primary;
  const RedisServer new_primary;
  const auto stale = SoleSentinel(old_primary, 1);
  const auto informed = SoleSentinel(new_primary, 2);
  Start({.sentinel = {{"main", {AddressOf(*stale), AddressOf(*informed)}}}});
  ASSERT_TRUE(WaitUntil([&] { return PrimaryPort() == new_primary.port(); }));
  for (int i = 0; i < 6; ++i) EXPECT_EQ(PrimaryPort(), new_primary.port());
}

TEST_F(DiscoveryTest, RefusesAPrimaryWhoseRoleSaysOtherwise) {
  RedisServer demoted({.config = absl::StrCat("replicaof 127.0.0.1 ", FreePort())});
  const auto sentinel = SoleSentinel(demoted, 1);
  Start({.sentinel = {{"main", {AddressOf(*sentinel)}}}});
  EXPECT_THAT(std::string(MessageOf(Discover().status())), testing::HasSubstr("ROLE is 'slave'"));
  MustRun(demoted, {"REPLICAOF", "NO", "ONE"});
  EXPECT_EQ(PrimaryPort(), demoted.port());
  EXPECT_TRUE(WaitUntil([&] { return demoted.Clients("cistern").empty(); }));
}

TEST_F(DiscoveryTest, HearsOfASwitchWithoutAsking) {
  const RedisServer primary;
  const RedisServer heir;
  const auto sentinel = SoleSentinel(primary, 1);
  Start({.sentinel = {{"main", {AddressOf(*sentinel)}}}});
  ASSERT_TRUE(WaitUntil([&] {
    const auto links = sentinel->Clients("cistern-aux:test:events");
    return links.size() == 1 && links[0].at("sub") != "0";
  }));
  // How one sentinel tells another of a failover.
  MustRun(*sentinel, {"PUBLISH", "__sentinel__:hello",
                      absl::StrCat("127.0.0.1,", FreePort(), ",", std::string(40, 'b'),
                                   ",2,main,127.0.0.1,", heir.port(), ",2")});
  EXPECT_TRUE(WaitUntil([&] { return changes_ > 0; }));
  EXPECT_EQ(PrimaryPort(), heir.port());
}

}  // namespace
}  // namespace cistern::test
