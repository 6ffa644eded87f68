// The calls on a cluster whose layout stands still.

#include "absl/strings/str_cat.h"
#include "tests/end_to_end/topologies/topology_fixtures.h"

namespace cistern::test {
namespace {

using absl::StrCat;
using ClusterCallsTest = ClusterFixture;

TEST_F(ClusterCallsTest, SendsEachKeyStraightToItsOwner) {
  std::vector<std::string> keys = {"{a}b",   "a{b}",   "{}a",
                                   "a{}{b}", "{{a}}",  "a}b{",
                                   "{a",     "{a}{b}", std::string("\0\x80\xff", 3)};
  for (int i = 0; i < 50; ++i) keys.push_back(StrCat(std::string(i, '\xe9'), i));
  for (const std::string& key : keys) {
    ASSERT_THAT(cistern_.Set(key, key), Succeeds());
    EXPECT_EQ(cluster_.PrimaryOf(key).Command("GET", key), key);
  }
  for (const auto& node : cluster_.nodes()) node->Command("CONFIG", "RESETSTAT");
  for (const std::string& key : keys) EXPECT_THAT(cistern_.Get(key), Finds(key));
  for (const auto& node : cluster_.nodes()) {
    EXPECT_EQ(ErrorCount(*node, "MOVED"), 0);
    EXPECT_GT(cistern_.Metrics().Sum("cistern_pool_borrowed_total", {{"node", node->address()}}),
              0);
  }
}

TEST_F(ClusterCallsTest, SplitsManyKeysAndAnswersInOrder) {
  ASSERT_THAT(cistern_.Call(&CacheRpc::Batch, SetOperation(c_, "3") + SetOperation(a_, "1") +
                                                  GetOperation(c_) + SetOperation(c_, "4")),
              Replies("results {set {stored: true}} results {set {stored: true}} "
                      "results {get {found: true value: '3'}} results {set {stored: true}}"));
  const std::string keys = StrCat("keys: ['", c_, "', '", b_, "', '", a_, "', '", c_, "']");
  EXPECT_THAT(cistern_.Call(&CacheRpc::GetMany, keys),
              Replies("results {found: true value: '4'} results {} "
                      "results {found: true value: '1'} results {found: true value: '4'}"));
  EXPECT_THAT(cistern_.Call(&CacheRpc::DeleteMany, keys), Replies("deleted_count: 2"));
}

TEST_F(ClusterCallsTest, RefusesWhatMustBeAtomicAcrossSlots) {
  const auto advises = FailsWith("INVALID_REQUEST", HasSubstr("hash tag"));
  EXPECT_THAT(cistern_.Call(&CacheRpc::Batch,
                            "atomic: true " + SetOperation(a_, "1") + SetOperation(b_, "1")),
              advises);
  EXPECT_THAT(cistern_.Execute({"MSET", a_, "1", b_, "1"}), advises);
  EXPECT_THAT(cistern_.Execute({"EVAL", "return 1", "2", a_, b_}), advises);
  for (const auto& node : cluster_.nodes()) EXPECT_EQ(node->Command("DBSIZE"), 0);

  EXPECT_THAT(cistern_.Call(&CacheRpc::Batch,
                            "atomic: true " + SetOperation("{u}1", "1") + GetOperation("{u}2")),
              Replies("results {set {stored: true}} results {get {}}"));
  EXPECT_THAT(cistern_.Execute({"RENAME", "{u}1", "{u}2"}), Succeeds());
}

TEST_F(ClusterCallsTest, ScansEveryPrimary) {
  for (const std::string& key : {a_, b_, c_}) ASSERT_THAT(cistern_.Set(key, "1"), Succeeds());
  auto scan = cistern_.Open(&CacheRpc::Scan);
  std::set<std::string> keys;
  for (auto page = scan.Read(); page.ok(); page = scan.Read()) {
    keys.insert(page->keys().begin(), page->keys().end());
  }
  EXPECT_THAT(scan.Finish(), Succeeds());
  EXPECT_THAT(keys, ElementsAre(a_, b_, c_));
}

TEST_F(ClusterCallsTest, BorrowsFromTheOwnerOfTheRoutingKey) {
  auto stream = cistern_.Open(&CacheRpc::Borrow);
  ASSERT_THAT(stream.Ask(StrCat("routing_key: '", c_, "' args: 'MULTI'")), Succeeds());
  ASSERT_THAT(stream.Ask(StrCat("args: ['SET', '", c_, "', '1']")), Succeeds());
  ASSERT_THAT(stream.Ask("args: 'EXEC'"), Succeeds());
  EXPECT_EQ(cluster_.node(2).Command("GET", c_), "1");
  EXPECT_THAT(
      stream.Ask(StrCat("args: ['GET', '", a_, "']")),
      FailsWith("INVALID_REQUEST", AllOf(HasSubstr("routing_key"), Not(HasSubstr("MOVED")))));
}

TEST_F(ClusterCallsTest, AsksForARoutingKeyIfTheFirstCommandHasNoKey) {
  auto stream = cistern_.Open(&CacheRpc::Borrow);
  ASSERT_THAT(stream.Ask("args: 'MULTI'"), Succeeds());
  EXPECT_THAT(stream.Ask(StrCat("args: ['SET', '", c_, "', '1']")),
              FailsWith("INVALID_REQUEST", HasSubstr("set routing_key")));
}

TEST_F(ClusterCallsTest, DoesNotSayThatNothingRanIfSomePrimariesRanIt) {
  SKIP_ON_REDIS_6("functions");
  const std::vector<std::string> load = {
      "FUNCTION", "LOAD", "#!lua name=l\nredis.register_function('f', function() return 1 end)"};
  EXPECT_THAT(cistern_.Execute({"FUNCTION", "LOAD", "nonsense"}), FailsWith("REDIS_ERROR"));
  const auto kill = [&](int index, const std::string& key) {
    cluster_.node(index).Kill();
    return WaitUntil([&] { return cistern_.Get(key).reason == "REDIS_UNREACHABLE"; });
  };
  ASSERT_TRUE(kill(2, c_));
  EXPECT_THAT(cistern_.Execute(load),
              FailsWith("OUTCOME_UNKNOWN", HasSubstr(cluster_.node(2).address())));
  EXPECT_EQ(cluster_.node(0).Command("FCALL", "f", 0), 1);
  ASSERT_TRUE(kill(0, a_));
  EXPECT_THAT(cistern_.Execute({"SCRIPT", "FLUSH"}), FailsWith("OUTCOME_UNKNOWN"));
  ASSERT_TRUE(kill(1, b_));
  EXPECT_THAT(cistern_.Execute(load), FailsWith("REDIS_UNREACHABLE"));
}

TEST_F(ClusterCallsTest, DoesNotSendABlockedReadAgain) {
  auto read =
      InBackground([&] { return cistern_.Execute({"XREAD", "BLOCK", "0", "STREAMS", b_, "$"}); });
  ASSERT_TRUE(WaitUntil([&] { return cluster_.node(1).Info("blocked_clients") == "1"; }));
  cluster_.node(1).Command("CLIENT", "KILL", "TYPE", "normal");
  EXPECT_THAT(read.get(), FailsWith("REDIS_UNREACHABLE", HasSubstr(cluster_.node(1).address())));
}

TEST_F(ClusterCallsTest, LoadsAScriptOnEveryPrimary) {
  const auto loaded = cistern_.Execute({"SCRIPT", "LOAD", "return KEYS[1]"});
  for (const std::string& key : {a_, b_, c_}) {
    EXPECT_EQ(cistern_.Execute({"EVALSHA", loaded->reply().bulk(), "1", key})->reply().bulk(), key);
  }
  ASSERT_THAT(cistern_.Execute({"PUBLISH", "channel", "keyless"}), Succeeds());
  EXPECT_EQ(cluster_.node(0).CommandCount("publish"), 1);
}

TEST_F(ClusterCallsTest, BlocksOnTheOwnerOfTheKey) {
  auto popped = InBackground([&] { return cistern_.Execute({"BLPOP", b_, "0"}); });
  ASSERT_TRUE(WaitUntil([&] { return cluster_.node(1).Info("blocked_clients") == "1"; }));
  // Redis wakes a blocked client with MOVED when its slot leaves.
  cluster_.MoveSlots(cluster_.SlotOf(b_), 1, cluster_.node(1), cluster_.node(2));
  ASSERT_THAT(cistern_.Execute({"RPUSH", b_, "job"}), Succeeds());
  EXPECT_EQ(popped.get()->reply().array().items(1).bulk(), "job");
}

TEST_F(ClusterCallsTest, FailsOnlyTheOperationsOfADeadShard) {
  ASSERT_THAT(cistern_.Set(b_, "1"), Succeeds());
  cluster_.node(1).Kill();
  ASSERT_TRUE(WaitUntil([&] { return cistern_.Get(b_).reason == "REDIS_UNREACHABLE"; }));
  const auto batch = cistern_.Call(
      &CacheRpc::Batch, SetOperation(a_, "1") + SetOperation(b_, "2") + GetOperation(c_));
  EXPECT_THAT(batch->results(), ElementsAre(IsProto("set {stored: true}"),
                                            IsError("REDIS_UNREACHABLE"), IsProto("get {}")));
  EXPECT_THAT(cistern_.Call(&CacheRpc::GetMany, StrCat("keys: ['", a_, "', '", b_, "']")),
              FailsWith("REDIS_UNREACHABLE", HasSubstr(cluster_.node(1).address())));

  const auto diagnosis = cistern_.Call(&AdminRpc::Diagnose);
  std::map<std::string, int> failed_steps;
  for (const auto& step : diagnosis->steps()) failed_steps[step.node()] += step.ok() ? 0 : 1;
  EXPECT_EQ(failed_steps.at(cluster_.node(0).address()), 0);
  EXPECT_EQ(failed_steps.at(cluster_.node(1).address()), 1);
}

// The timeouts are longer than the test, so nothing that waits for the frozen node can return.
TEST_F(ClusterCallsTest, ServesTheOtherShardsWhileOneIsFrozen) {
  ASSERT_THAT(cistern_.Set(a_, "1"), Succeeds());
  cluster_.node(0).Freeze();
  auto batch = InBackground([&] {
    return cistern_.Call(&CacheRpc::Batch, GetOperation(a_) + SetOperation(c_, "side by side"));
  });
  EXPECT_TRUE(WaitUntil([&] { return cluster_.node(2).Command("GET", c_) == "side by side"; }));
  RunTogether(4, [&](int) {
    for (int i = 0; i < 100; ++i) ASSERT_THAT(cistern_.Set(i % 2 == 0 ? b_ : c_, "1"), Succeeds());
  });
  EXPECT_EQ(batch.wait_for(std::chrono::seconds(0)), std::future_status::timeout);
  cluster_.node(0).Thaw();
  EXPECT_EQ(batch.get()->failed_count(), 0);
}

// A connect to the frozen node would outlast the test, so no batch can have waited for one.
TEST_F(ClusterCallsTest, DoesNotHoldABatchForAShardThatHasTimedOut) {
  const CisternProcess cistern(CacheOn(cluster_, "connect_timeout: 5m\ncommand_timeout: 2s"));
  for (const std::string& key : {b_, c_}) ASSERT_THAT(cistern.Set(key, "1"), Succeeds());
  cluster_.node(2).Freeze();
  ASSERT_THAT(cistern.Get(c_), FailsWith("TIMEOUT"));

  const std::string batch = GetOperation(c_) + "operations {delete {key: '" + b_ + "'}}";
  const auto outcome = cistern.Call(&CacheRpc::Batch, batch);
  ASSERT_THAT(outcome, Succeeds());
  EXPECT_THAT(outcome->results(0), IsError("TIMEOUT"));
  EXPECT_EQ(outcome->failed_count(), 1);
  EXPECT_EQ(cluster_.node(1).Command("EXISTS", b_), 0);

  cluster_.node(2).Thaw();
  EXPECT_TRUE(
      WaitUntil([&] { return cistern.Call(&CacheRpc::Batch, batch)->failed_count() == 0; }));
}

TEST_F(ClusterCallsTest, SendsNothingToAShardThatAnswersNoConnect) {
  cluster_.node(2).Freeze();
  const CisternProcess cistern(CacheOn(cluster_, "connect_timeout: 2s\ncommand_timeout: 5m"));
  const auto withheld = FailsWith(
      "REDIS_UNREACHABLE", AllOf(HasSubstr("the node is silent"), HasSubstr("connect_timeout")));
  ASSERT_THAT(cistern.Get(c_), FailsWith("REDIS_UNREACHABLE"));
  EXPECT_THAT(cistern.Call(&CacheRpc::GetMany, StrCat("keys: ['", c_, "', '", a_, "']")), withheld);
  EXPECT_TRUE(WaitUntil([&] { return testing::Value(cistern.Get(c_), withheld); }));
  cluster_.node(2).Thaw();
  EXPECT_TRUE(WaitUntil([&] { return cistern.Get(c_).ok(); }));
}

}  // namespace
}  // namespace cistern::test
