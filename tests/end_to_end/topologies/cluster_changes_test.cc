// Finding a cluster, and following it as it changes.

#include <algorithm>
#include <thread>

#include "absl/strings/str_cat.h"
#include "tests/end_to_end/topologies/topology_fixtures.h"
#include "tests/support/free_port.h"

namespace cistern::test {
namespace {

using ClusterChangesTest = ClusterFixture;

TEST_F(ClusterChangesTest, AsksTheImportingNodeWithoutChangingTheSlotMap) {
  RedisServer& from = cluster_.node(0);
  RedisServer& to = cluster_.node(1);
  const std::string stays = "{" + a_ + "}stays";
  const std::string moved = "{" + a_ + "}moved";
  ASSERT_THAT(cistern_.Set(stays, "here"), Succeeds());
  ASSERT_THAT(cistern_.Set(moved, "0"), Succeeds());
  cluster_.BeginMigration(cluster_.SlotOf(a_), from, to);
  cluster_.MoveKey(moved, from, to);
  for (const auto& node : cluster_.nodes()) node->Command("CONFIG", "RESETSTAT");

  RunTogether(8, [&](int) {
    for (int i = 0; i < 25; ++i) {
      // With a TTL it is a transaction, which one ASKING must cover.
      const std::string ttl = i % 2 == 0 ? "" : "ttl {seconds: 500}";
      ASSERT_THAT(cistern_.Call(&CacheRpc::Increment, absl::StrCat("key: '", moved, "' ", ttl)),
                  Succeeds());
      ASSERT_THAT(cistern_.Get(stays), Finds("here"));
      ASSERT_THAT(cistern_.Set(b_, "shares the connection with ASKING"), Succeeds());
    }
  });
  EXPECT_GE(ErrorCount(from, "ASK"), 200);
  EXPECT_EQ(to.CommandCount("asking"), 200);
  EXPECT_EQ(ErrorCount(to, "MOVED"), 0);
  EXPECT_THAT(cistern_.Call(&CacheRpc::GetMany, "keys: ['" + moved + "', '" + stays + "']"),
              Replies("results {found: true value: '200'} results {found: true value: 'here'}"));
  EXPECT_THAT(cistern_.Call(&CacheRpc::Batch, SetOperation(moved, "1") + GetOperation(moved) +
                                                  SetOperation(moved, "2") + GetOperation(moved)),
              Replies("results {set {stored: true}} results {get {found: true value: '1'}} "
                      "results {set {stored: true}} results {get {found: true value: '2'}}"));

  auto both = InBackground([&] { return cistern_.Execute({"MGET", stays, moved}); });
  ASSERT_TRUE(WaitUntil([&] { return ErrorCount(IsRedis6() ? to : from, "TRYAGAIN") > 1; }));
  cluster_.FinishMigration(cluster_.SlotOf(a_), from, to);
  EXPECT_THAT(both.get(), Replies("reply {array {items {bulk: 'here'} items {bulk: '2'}}}"));
}

TEST_F(ClusterChangesTest, TakesUpANodeThatJoinsAndForgetsOneThatLeaves) {
  ASSERT_THAT(cistern_.Set(a_, "1"), Succeeds());
  RedisServer& guest = cluster_.AddNode();
  const int slot = cluster_.SlotOf(a_);
  cluster_.BeginMigration(slot, cluster_.node(0), guest);
  cluster_.MoveKey(a_, cluster_.node(0), guest);
  EXPECT_THAT(cistern_.Get(a_), Finds("1"));  // From a node that no slot map lists.
  cluster_.FinishMigration(slot, cluster_.node(0), guest);
  EXPECT_TRUE(WaitUntil([&] {
    const int redirects = ErrorCount(cluster_.node(0), "MOVED");
    EXPECT_THAT(cistern_.Get(a_), Finds("1"));
    return ErrorCount(cluster_.node(0), "MOVED") == redirects;
  }));
  EXPECT_TRUE(PooledNodes(cistern_).contains(guest.address()));

  // No call meets a redirect from here on, so only the timer can notice.
  cluster_.Settle();
  cluster_.MoveSlots(slot, 1, guest, cluster_.node(2));
  EXPECT_TRUE(WaitUntil([&] { return !PooledNodes(cistern_).contains(guest.address()); }));
  EXPECT_TRUE(WaitUntil([&] { return guest.Clients().empty(); }));
  EXPECT_THAT(cistern_.Metrics().text(), Not(HasSubstr(guest.address())));
  cluster_.RemoveNode(guest);
  EXPECT_THAT(cistern_.Get(a_), Finds("1"));
}

TEST_F(ClusterChangesTest, StartsFromAnySeedThatKnowsTheCluster) {
  RedisServer lonely(AsClusterNode({}));
  cluster_.node(0).Freeze();
  const CisternProcess other(OneCache(
      cluster_.url(),
      absl::StrCat("cluster: {nodes: ['", cluster_.node(0).address(), "', '127.0.0.1:", FreePort(),
                   "', '", lonely.address(), "', '", cluster_.node(2).address(),
                   "']}\nconnect_timeout: 5m\n", "command_timeout: 5m")));
  EXPECT_THAT(other.Set(b_, "1"), Succeeds());
  cluster_.node(0).Thaw();

  const CisternProcess lost(OneCache(lonely.url(), std::string("cluster: {}\n") + kLongTimeouts));
  EXPECT_THAT(lost.Get("a"), FailsWith("REDIS_NOT_READY",
                                       AllOf(HasSubstr(lonely.address()), HasSubstr("no slots"))));
}

TEST_F(ClusterChangesTest, ExplainsAClusterNodeGivenAsAPlainUrl) {
  const CisternProcess plain(OneCache(cluster_.url(), kLongTimeouts));
  for (const std::string& key : {a_, b_}) {
    EXPECT_THAT(plain.Get(key), FailsWith("REDIS_ERROR", AllOf(HasSubstr("cluster.nodes"),
                                                               Not(HasSubstr("MOVED")))));
  }
  const RedisServer single;
  const CisternProcess mistaken(
      OneCache(single.url(), std::string("cluster: {}\n") + kLongTimeouts));
  EXPECT_THAT(mistaken.Get("a"), FailsWith("REDIS_ERROR", HasSubstr("cluster support disabled")));
}

TEST(ClusterFailoverTest, TheFirstCallAfterAnUnnoticedFailoverSucceeds) {
  RedisCluster cluster({.replicas = true});
  const std::string key = cluster.KeyOn(cluster.node(0));
  const CisternProcess cistern(CacheOn(cluster));
  ASSERT_THAT(cistern.Set(key, "1"), Succeeds());
  cluster.node(0).Kill();
  MustRun(cluster.node(3), {"CLUSTER", "FAILOVER", "TAKEOVER"});
  ASSERT_TRUE(WaitUntil([&] {
    return std::ranges::all_of(cluster.nodes().begin() + 1, cluster.nodes().end(), [&](auto& node) {
      return !node->Command("GET", key).text.ends_with(cluster.node(0).address());
    });
  }));
  // Half of the second that Cistern is allowed, and far less than the time between its polls.
  std::this_thread::sleep_for(std::chrono::milliseconds(500));
  EXPECT_THAT(cistern.Set(key, "2"), Succeeds());
  EXPECT_EQ(cluster.node(3).Command("GET", key), "2");
}

// Each way of naming nodes is followed both in the slot map and in a redirect.
void ExpectToFollowRedirects(const RedisOptions& node, const std::string& host,
                             const std::string& cache_keys = "") {
  RedisCluster cluster({.shards = 2, .node = node});
  const std::string key = cluster.KeyOn(cluster.node(1));
  const CisternProcess cistern(CacheOn(cluster, cache_keys + kLongTimeouts));
  ASSERT_THAT(cistern.Set(key, "1"), Succeeds());
  cluster.BeginMigration(cluster.SlotOf(key), cluster.node(1), cluster.node(0));
  cluster.MoveKey(key, cluster.node(1), cluster.node(0));
  EXPECT_THAT(cistern.Get(key), Finds("1"));
  cluster.FinishMigration(cluster.SlotOf(key), cluster.node(1), cluster.node(0));
  EXPECT_THAT(cistern.Get(key), Finds("1"));
  EXPECT_THAT(PooledNodes(cistern),
              testing::UnorderedElementsAre(absl::StrCat(host, ":", cluster.node(0).port()),
                                            absl::StrCat(host, ":", cluster.node(1).port())));
}

TEST(ClusterAddressTest, Ipv6) { ExpectToFollowRedirects({.listen = Listen::kIpv6}, "[::1]"); }

TEST(ClusterAddressTest, UnknownEndpoints) {
  SKIP_ON_REDIS_6("cluster-preferred-endpoint-type");
  ExpectToFollowRedirects({.config = "cluster-preferred-endpoint-type unknown-endpoint"},
                          "127.0.0.1");
}

TEST(ClusterAddressTest, HostNamesWithTlsAndAPassword) {
  SKIP_ON_REDIS_6("cluster-announce-hostname");
  const TestCertificates certificates;
  const TempDir secrets;
  ExpectToFollowRedirects(
      {.config = "cluster-preferred-endpoint-type hostname\ncluster-announce-hostname localhost",
       .password = "secret",
       .tls = &certificates},
      "localhost",
      absl::StrCat("password_file: ", secrets.Write("password", "secret"),
                   "\ntls: {ca_file: ", certificates.ca_file(), "}\n"));
}

}  // namespace
}  // namespace cistern::test
