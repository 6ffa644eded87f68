#include "absl/strings/str_cat.h"
#include "tests/end_to_end/topologies/topology_fixtures.h"

namespace cistern::test {
namespace {

class SentinelTest : public testing::Test {
 protected:
  // Whether a write through `cistern` lands on `node`.
  static bool WritesTo(const Client& cistern, RedisServer& node) {
    return cistern.Set("where", node.address()).ok() &&
           node.Command("GET", "where") == node.address();
  }

  SentinelGroup group_;
};

TEST_F(SentinelTest, LeavesTheOldPrimaryWhileItStillTakesWrites) {
  const CisternProcess cistern(CacheOn(group_));
  RedisServer& old_primary = group_.primary();
  ASSERT_TRUE(WritesTo(cistern, old_primary));
  auto borrowed = cistern.Open(&CacheRpc::Borrow);
  ASSERT_THAT(borrowed.Ask("args: 'PING'"), Succeeds());
  auto subscribed = cistern.Open(&CacheRpc::Subscribe, "channels: 'news'");
  ASSERT_THAT(subscribed.Read(), Replies("subscribed: true"));
  // Otherwise the sentinels would, in the end, close the connections themselves.
  MustRun(old_primary,
          {"ACL", "SETUSER", "default", "-slaveof", "-replicaof", "-client", "+client|list"});

  RedisServer& new_primary = group_.FailOver();
  EXPECT_THAT(borrowed.Read(), FailsWith("LEASE_REVOKED"));
  EXPECT_THAT(subscribed.Read(), Replies("gap: true"));
  EXPECT_TRUE(WaitUntil([&] { return old_primary.Clients().empty(); }));
  EXPECT_TRUE(IsPrimary(old_primary));
  EXPECT_TRUE(WritesTo(cistern, new_primary));
  EXPECT_THAT(PooledNodes(cistern), ElementsAre(new_primary.address()));
  EXPECT_EQ(new_primary.Command("PUBLISH", "news", "moved"), 1);
  EXPECT_THAT(subscribed.Read(), Replies("channel: 'news' payload: 'moved'"));
}

TEST_F(SentinelTest, SendsAReadAgainThoughAWriteToItsKeyFollowsInTheBatch) {
  const CisternProcess cistern(CacheOn(group_, "connect_timeout: 5m\ncommand_timeout: 5m"));
  ASSERT_THAT(cistern.Set("a", "old"), Succeeds());
  ASSERT_TRUE(WaitUntil([&] { return IsInStep(group_.node(1), group_.node(0)); }));
  group_.node(0).Freeze();
  auto batch = InBackground([&] {
    return cistern.Call(&CacheRpc::Batch,
                        SetOperation("b", "lost") + GetOperation("a") + SetOperation("a", "new"));
  });
  ASSERT_TRUE(
      WaitUntil([&] { return cistern.Metrics().Sum("cistern_pipeline_pending_commands") >= 2; }));
  group_.FailOver();
  const auto outcome = batch.get();
  EXPECT_THAT(outcome->results(),
              ElementsAre(IsError("OUTCOME_UNKNOWN"), IsProto("get {found: true value: 'old'}"),
                          IsProto("set {stored: true}")));
  EXPECT_THAT(cistern.Get("a"), Finds("new"));
}

TEST_F(SentinelTest, PollsWhenEventsAndRoleAreForbidden) {
  const TempDir secrets;
  for (const auto& sentinel : group_.sentinels()) {
    MustRun(*sentinel,
            {"ACL", "SETUSER", "least", "on", ">1", "+sentinel|get-master-addr-by-name"});
  }
  for (const auto& node : group_.nodes()) {
    MustRun(*node, {"ACL", "SETUSER", "least", "on", ">2", "~*", "+get", "+set"});
  }
  const CisternProcess cistern(
      OneCache("redis://least:2@" + group_.node(0).address(),
               group_.keys(", user: least, password_file: " + secrets.Write("password", "1")) +
                   kLongTimeouts));
  ASSERT_TRUE(WritesTo(cistern, group_.primary()));
  RedisServer& new_primary = group_.FailOver();
  EXPECT_TRUE(WaitUntil([&] { return WritesTo(cistern, new_primary); }));
}

TEST_F(SentinelTest, FollowsWhenAKilledPrimaryComesStraightBack) {
  const CisternProcess cistern(CacheOn(group_));
  RedisServer& old_primary = group_.primary();
  RedisServer& new_primary = group_.replica();
  ASSERT_TRUE(WritesTo(cistern, old_primary));
  old_primary.Kill();
  ASSERT_TRUE(WaitUntil(
      [&] { return group_.sentinel(0).Command("SENTINEL", "FAILOVER", "main") == "OK"; }));
  MustReach("the promotion", [&] { return IsPrimary(new_primary); });
  old_primary.Restart();
  ASSERT_TRUE(WaitUntil([&] { return WritesTo(cistern, new_primary); }));
  for (int i = 0; i < 20; ++i) ASSERT_TRUE(WritesTo(cistern, new_primary));
  EXPECT_TRUE(WaitUntil([&] { return old_primary.Clients().empty(); }));
}

TEST_F(SentinelTest, AsksTheNextSentinelAndOutlivesThemAll) {
  group_.sentinel(0).Freeze();
  group_.sentinel(1).Kill();
  const CisternProcess cistern(CacheOn(group_, "connect_timeout: 5m\ncommand_timeout: 5m"));
  EXPECT_TRUE(WritesTo(cistern, group_.node(0)));
  group_.sentinel(0).Kill();
  group_.sentinel(2).Kill();
  ASSERT_TRUE(cistern.WaitForLog("no sentinel is reachable"));
  EXPECT_TRUE(WritesTo(cistern, group_.node(0)));

  const CisternProcess late(CacheOn(group_));
  EXPECT_THAT(late.Get("a"),
              FailsWith("REDIS_UNREACHABLE",
                        AllOf(HasSubstr("no sentinel is reachable"),
                              HasSubstr(group_.sentinel(2).address()), HasSubstr("refused"))));
  group_.sentinel(2).Restart();
  EXPECT_TRUE(WaitUntil([&] { return WritesTo(late, group_.node(0)); }));
}

TEST_F(SentinelTest, ExplainsAWrongNameOrASentinelGivenAsAPlainUrl) {
  const CisternProcess misnamed(
      OneCache(group_.url(), absl::StrCat("sentinel: {master: mian, nodes: ['",
                                          group_.sentinel(0).address(), "']}\n", kLongTimeouts)));
  EXPECT_THAT(misnamed.Get("a"), FailsWith("REDIS_NOT_READY", HasSubstr("no master named 'mian'")));
  const CisternProcess plain(OneCache(group_.sentinel(0).url(), kLongTimeouts));
  EXPECT_THAT(plain.Get("a"), FailsWith("REDIS_ERROR", HasSubstr("sentinel.nodes")));
}

TEST(SecureSentinelTest, HasItsOwnPasswordAndTls) {
  const TestCertificates certificates;
  const TempDir secrets;
  const SentinelGroup group({.node = {.password = "for nodes", .tls = &certificates},
                             .sentinel = {.password = "for sentinels", .tls = &certificates}});
  const auto config = [&](const std::string& sentinel_keys) {
    return OneCache(group.url(), absl::StrCat(group.keys(sentinel_keys), kLongTimeouts,
                                              "password_file: ", secrets.Write("node", "for nodes"),
                                              "\ntls: {ca_file: ", certificates.ca_file(), "}"));
  };
  const std::string password = ", password_file: " + secrets.Write("sentinel", "for sentinels");
  EXPECT_THAT(CisternProcess(config(password)).Set("a", "1"), Succeeds());
  EXPECT_THAT(CisternProcess(config("")).Get("a"),
              FailsWith("REDIS_AUTH_FAILED", HasSubstr("sentinel " + group.sentinel(0).address())));
  const TestCertificates strangers;
  EXPECT_THAT(
      CisternProcess(config(password + ", tls: {ca_file: " + strangers.ca_file() + "}")).Get("a"),
      FailsWith("REDIS_UNREACHABLE", AllOf(HasSubstr("sentinel"), HasSubstr("certificate"))));
}

}  // namespace
}  // namespace cistern::test
