// Batches whose operations must keep their order, and yet do not cost a round trip each.

#include <atomic>
#include <optional>
#include <string>

#include "absl/strings/str_cat.h"
#include "tests/end_to_end/topologies/topology_fixtures.h"

namespace cistern::test {
namespace {

constexpr int kLongBatch = 1000;
// Leaves room for discovery and for INFO, which pass the same way.
constexpr int kFewRoundTrips = 30;

std::string RepeatOperations(const std::string& operations, int times) {
  std::string batch;
  for (int i = 0; i < times; ++i) batch += operations;
  return batch;
}

std::string IncrementOperation(const std::string& key, const std::string& more = "") {
  return absl::StrCat("operations {increment {key: '", key, "' ", more, "}} ");
}

// Whether `count` results from `first` on are increments that counted up from `before`.
testing::AssertionResult CountsUp(const v1::BatchResponse& response, int first, int count,
                                  std::int64_t before) {
  for (int i = 0; i < count; ++i) {
    const v1::Result& result = response.results(first + i);
    if (result.increment().value() == before + i + 1) continue;
    return testing::AssertionFailure() << "result " << first + i << ": " << result.DebugString();
  }
  return testing::AssertionSuccess();
}

// A cluster of one node, which announces the address of a relay that adds 2 ms.
class RelayedClusterTest : public testing::Test {
 protected:
  RelayedClusterTest() {
    relay_.Retarget(node_.port());
    relay_.Delay(Relay::kReplies, std::chrono::milliseconds(2));
    AddSlots(node_, 0, 16384);
    MustReach("the cluster to be up", [&] { return !node_.Command("GET", "a").error(); });
    cistern_.emplace(OneCache(relay_.url(), std::string("cluster: {}\n") + kLongTimeouts));
  }

  v1::BatchResponse RunInFewRoundTrips(const std::string& operations, int times) {
    const int before = relay_.round_trip_count();
    const auto batch = cistern_->Call(&CacheRpc::Batch, RepeatOperations(operations, times));
    EXPECT_THAT(batch, Succeeds());
    EXPECT_EQ(batch->failed_count(), 0);
    EXPECT_THAT(relay_.round_trip_count() - before,
                AllOf(testing::Gt(0), testing::Lt(kFewRoundTrips)))
        << operations;
    return batch.response;
  }

  Relay relay_{0};
  RedisServer node_{
      AsClusterNode({.config = absl::StrCat("cluster-announce-ip 127.0.0.1\n",
                                            "cluster-announce-port ", relay_.port())})};
  std::optional<CisternProcess> cistern_;
};

TEST_F(RelayedClusterTest, ABatchOnOneKeyOrChannelTakesAFewRoundTrips) {
  ASSERT_THAT(cistern_->Execute({"PUBLISH", "news", "x"}), Succeeds());
  EXPECT_TRUE(CountsUp(RunInFewRoundTrips(IncrementOperation("a"), kLongBatch), 0, kLongBatch, 0));
  const std::string with_ttl = IncrementOperation("b", "ttl {seconds: 500}");
  EXPECT_TRUE(CountsUp(RunInFewRoundTrips(with_ttl, kLongBatch), 0, kLongBatch, 0));

  RunInFewRoundTrips("operations {execute {args: ['PUBLISH', 'news', 'x']}} ", kLongBatch);
  EXPECT_EQ(node_.CommandCount("publish"), kLongBatch + 1);

  const std::string cycle = SetOperation("c", "1") + GetOperation("c") +
                            "operations {delete {key: 'c'}} " + GetOperation("c");
  const v1::BatchResponse cycles = RunInFewRoundTrips(cycle, kLongBatch / 4);
  for (int i = 0; i < kLongBatch; i += 4) {
    ASSERT_TRUE(cycles.results(i + 1).get().found());
    ASSERT_FALSE(cycles.results(i + 3).get().found());
  }
}

using MigratingBatchTest = ClusterFixture;

// The owner of a migrating slot redirects the commands for a key that it lacks: here those of the
// claim from the start, and those of the key from its deletion on.
TEST_F(MigratingBatchTest, KeepsItsOrderThroughARedirectInItsMiddle) {
  RedisServer& from = cluster_.node(0);
  RedisServer& to = cluster_.node(1);
  ASSERT_THAT(cistern_.Set(a_, "0"), Succeeds());
  cluster_.BeginMigration(cluster_.SlotOf(a_), from, to);

  const std::string half = RepeatOperations(IncrementOperation(a_), 300);
  const auto batch =
      cistern_.Call(&CacheRpc::Batch, half + "operations {delete {key: '" + a_ + "'}} " + half);
  ASSERT_THAT(batch, Succeeds());
  EXPECT_EQ(batch->failed_count(), 0);
  EXPECT_TRUE(CountsUp(batch.response, 0, 300, 0));
  EXPECT_TRUE(CountsUp(batch.response, 301, 300, 0));
  EXPECT_EQ(from.CommandCount("incrby"), 300);
  EXPECT_EQ(to.CommandCount("incrby"), 300);
  EXPECT_EQ(ErrorCount(from, "ASK"), 301);
}

TEST_F(MigratingBatchTest, FailsNothingWhileItsSlotMovesFromNodeToNode) {
  std::atomic<int> batches = 0;
  std::atomic<bool> stop = false;
  auto caller = InBackground([&] {
    const std::string pair = IncrementOperation(a_) + IncrementOperation(a_, "ttl {seconds: 500}");
    const std::string operations = RepeatOperations(pair, kLongBatch / 2);
    testing::AssertionResult in_order = testing::AssertionSuccess();
    for (; in_order && !stop; ++batches) {
      const auto batch = cistern_.Call(&CacheRpc::Batch, operations);
      in_order = batch.ok()
                     ? CountsUp(batch.response, 0, kLongBatch, std::int64_t{batches} * kLongBatch)
                     : testing::AssertionFailure() << batch.message;
    }
    stop = true;
    return in_order;
  });
  const auto await_a_batch = [&] {
    return WaitUntil([&, before = batches.load()] { return batches > before || stop; });
  };

  const int slot = cluster_.SlotOf(a_);
  for (int move = 0; move < 3 && await_a_batch(); ++move) {
    RedisServer& from = cluster_.node(move);
    RedisServer& to = cluster_.node((move + 1) % 3);
    cluster_.BeginMigration(slot, from, to);
    cluster_.MoveKey(a_, from, to);
    EXPECT_TRUE(WaitUntil([&] { return ErrorCount(from, "ASK") > 0 || stop; }));
    cluster_.FinishMigration(slot, from, to);
  }
  stop = true;
  EXPECT_TRUE(caller.get());
  EXPECT_THAT(cistern_.Get(a_), Finds(std::to_string(batches * kLongBatch)));
}

TEST(SentinelRoundTripsTest, AReadAndAWriteOfEachOfManyKeysTakeTwo) {
  const SentinelGroup group;
  const CisternProcess cistern(CacheOn(group));
  std::string operations;
  for (int i = 0; i < kLongBatch / 2; ++i) {
    operations += GetOperation(absl::StrCat("k", i)) + SetOperation(absl::StrCat("k", i), "1");
  }
  const auto batch = cistern.Call(&CacheRpc::Batch, operations);
  ASSERT_THAT(batch, Succeeds());
  for (int i = 0; i < kLongBatch; i += 2) {
    ASSERT_THAT(batch->results(i), IsProto("get {}"));
    ASSERT_THAT(batch->results(i + 1), IsProto("set {stored: true}"));
  }
  EXPECT_LT(cistern.Metrics().Sum("cistern_pipeline_commands_count"), kFewRoundTrips);
}

}  // namespace
}  // namespace cistern::test
