#include <chrono>
#include <cstdint>
#include <filesystem>
#include <future>
#include <set>
#include <string>
#include <vector>

#include "tests/end_to_end/admin/pool_probe.h"
#include "tests/support/sanitizers.h"
#include "tests/support/temp_dir.h"
#include "tests/support/threads.h"

namespace cistern::test {
namespace {

class PipelineTest : public testing::Test {
 protected:
  static constexpr char kPatientCache[] = "connect_timeout: 30s\ncommand_timeout: 30s\n";

  CisternProcess Start(int io_threads, const std::string& pool = "",
                       const std::string& cache_keys = kPatientCache) const {
    return CisternProcess(OneCache(relay_.url(), cache_keys + "pool: {max_wait: 30s, " + pool + "}",
                                   "io_threads: " + std::to_string(io_threads)));
  }

  static bool AwaitPending(const CisternProcess& cistern, double commands) {
    return WaitUntil(
        [&] { return cistern.Metrics().Sum("cistern_pipeline_pending_commands") == commands; });
  }

  // Has a call of each caller under way at one moment, and then none: the most connections are
  // needed, and then all are idle.
  void RunBurst(const CisternProcess& cistern, const std::vector<Client>& callers) {
    relay_.Hold(Relay::kReplies);
    const auto calls = InBackground([&] {
      RunTogether(static_cast<int>(callers.size()),
                  [&](int caller) { EXPECT_THAT(callers[caller].Set("a", "1"), Succeeds()); });
    });
    EXPECT_TRUE(AwaitPending(cistern, static_cast<double>(callers.size())));
    relay_.Release(Relay::kReplies);
    calls.wait();
  }

  std::set<std::string> SharedConnections() {
    std::set<std::string> ids;
    for (const ClientRow& row : redis_.Clients("cistern:default:shared")) ids.insert(row.at("id"));
    return ids;
  }

  // Leaves the next call to be written by its poller, with no loop awake.
  static void CallOneAtATime(const Client& client) {
    for (int i = 0; i < 3; ++i) ASSERT_THAT(client.Get("a"), Misses());
  }

  static std::int64_t SleepsOfLoops(const CisternProcess& cistern) {
    const std::string label = "\nvoluntary_ctxt_switches:";
    std::int64_t sleeps = 0;
    for (const auto& thread : std::filesystem::directory_iterator(
             "/proc/" + std::to_string(cistern.process().pid()) + "/task")) {
      const std::string status = ReadFile(thread.path() / "status");
      if (!status.starts_with("Name:\tcistern-io\n")) continue;
      sleeps += std::stoll(status.substr(status.find(label) + label.size()));
    }
    return sleeps;
  }

  const std::string large_ = std::string(std::size_t{10} << 20, 'x');
  RedisServer redis_;
  Relay relay_{redis_.port()};
};

TEST_F(PipelineTest, WithSixteenLoopsASteadyLoadOpensAndClosesNoConnections) {
  const CisternProcess cistern = Start(16);
  ASSERT_THAT(cistern.Get("a"), Misses());
  // gRPC spreads connections over the pollers at random.
  std::vector<Client> callers;
  ASSERT_TRUE(WaitUntil([&] {
    for (int i = 0; i < 32; ++i) callers.push_back(cistern.NewClient());
    RunBurst(cistern, callers);
    return PoolOf(cistern, "shared").idle() >= 7;
  }));

  const auto start = std::chrono::steady_clock::now();
  const std::int64_t received = std::stoll(redis_.Info("total_connections_received"));
  const std::set<std::string> connections = SharedConnections();
  for (int i = 0; i < 5; ++i) RunBurst(cistern, callers);
  const std::int64_t opened = std::stoll(redis_.Info("total_connections_received")) - received;
  // The poll of INFO has a short connection of its own.
  const auto polls = 1 + (std::chrono::steady_clock::now() - start) / std::chrono::seconds(10);
  EXPECT_LE(opened, polls);
  EXPECT_EQ(SharedConnections(), connections);
  EXPECT_EQ(PoolOf(cistern, "shared").destroyed_count(), 0);
}

TEST_F(PipelineTest, FewerConnectionsThanLoopsServeEveryCallerWithoutWaiting) {
  const CisternProcess cistern = Start(8, "max_total_per_key: 3, block_when_exhausted: false");
  ASSERT_THAT(cistern.Get("a"), Misses());
  std::vector<Client> callers;
  callers.reserve(16);
  for (int i = 0; i < 16; ++i) callers.push_back(cistern.NewClient());
  RunBurst(cistern, callers);
  EXPECT_LE(PoolOf(cistern, "shared").created_count(), 3);
}

TEST_F(PipelineTest, AReplyThatIsCutGivesBackItsRoomForTheNextTry) {
  const CisternProcess cistern = Start(1);
  redis_.Command("SET", "large", large_);
  ASSERT_THAT(cistern.Get("a"), Misses());
  relay_.CutAfter(Relay::kReplies, large_.size() / 2);
  const auto read = cistern.Get("large");
  ASSERT_TRUE(read.ok()) << read.message;
  EXPECT_TRUE(read->value() == large_);
  EXPECT_EQ(redis_.CommandCount("get"), 3);
  EXPECT_TRUE(WaitUntil([&] { return cistern.Metrics().Sum("cistern_pending_bytes") == 0; }));
}

TEST_F(PipelineTest, ASmallCallPassesTheReplyForAKeyKnownToBeLarge) {
  const CisternProcess cistern = Start(1);
  redis_.Command("SET", "large", large_.substr(0, 1 << 20));
  ASSERT_TRUE(cistern.Get("large").ok());
  relay_.Cut();  // So that no connection has seen the marker.
  ASSERT_TRUE(WaitUntil([&] { return PoolOf(cistern, "shared").idle() == 0; }));

  relay_.Hold(Relay::kReplies, "large");
  auto held = InBackground([&] { return cistern.Get("large").ok(); });
  ASSERT_TRUE(WaitUntil([&] { return redis_.CommandCount("get") == 2; }));
  EXPECT_THAT(cistern.Get("small"), Misses());
  EXPECT_TRUE(AwaitPending(cistern, 1));
  relay_.Release(Relay::kReplies);
  EXPECT_TRUE(held.get());
}

TEST_F(PipelineTest, ASmallCallPassesALargeRequestWhoseBatchKeepsItsOrder) {
  const CisternProcess cistern = Start(1);
  v1::BatchRequest request;
  request.add_operations()->mutable_get()->set_key("large");
  v1::SetRequest& set = *request.add_operations()->mutable_set();
  set.set_key("large");
  set.set_value(large_.substr(0, 1 << 20));
  request.add_operations()->mutable_exists()->set_key("large");

  relay_.Hold(Relay::kReplies, "large");
  auto batch = InBackground([&] { return cistern.Call(&CacheRpc::Batch, request); });
  ASSERT_TRUE(WaitUntil([&] { return redis_.CommandCount("exists") == 1; }));
  EXPECT_THAT(cistern.Get("small"), Misses());
  EXPECT_TRUE(AwaitPending(cistern, 3));
  relay_.Release(Relay::kReplies);
  EXPECT_THAT(batch.get(), Replies("results: [{get {}}, {set {stored: true}}, "
                                   "{exists {exists: true}}]"));
}

TEST_F(PipelineTest, WithOneConnectionLargeAndSmallCallsShareIt) {
  const CisternProcess cistern = Start(1, "max_total_per_key: 1, block_when_exhausted: false");
  ASSERT_THAT(cistern.Get("a"), Misses());
  relay_.Hold(Relay::kReplies);
  auto large = InBackground([&] { return cistern.Set("large", large_.substr(0, 1 << 20)); });
  ASSERT_TRUE(AwaitPending(cistern, 1));
  auto small = InBackground([&] { return cistern.Get("small"); });
  ASSERT_TRUE(AwaitPending(cistern, 2));
  relay_.Release(Relay::kReplies);
  EXPECT_THAT(large.get(), Succeeds());
  EXPECT_THAT(small.get(), Misses());
  EXPECT_EQ(PoolOf(cistern, "shared").created_count(), 1);
}

TEST_F(PipelineTest, ALoneCallWakesItsLoopOnlyForTheReply) {
  constexpr int kCalls = 100;
  const CisternProcess cistern = Start(1);
  CallOneAtATime(cistern);
  relay_.Delay(Relay::kReplies, std::chrono::milliseconds(2));
  const std::int64_t before = SleepsOfLoops(cistern);
  for (int i = 0; i < kCalls; ++i) ASSERT_THAT(cistern.Get("a"), Misses());
  const std::int64_t sleeps = SleepsOfLoops(cistern) - before;
  EXPECT_GT(sleeps, 0);
  // A sanitizer has locks of its own to sleep on.
  EXPECT_TRUE(kSanitized || sleeps < kCalls * 7 / 4) << sleeps;
}

TEST_F(PipelineTest, ALoneWriteThatMeetsSilenceTimesOut) {
  const CisternProcess cistern = Start(1, "", "connect_timeout: 30s\ncommand_timeout: 2s\n");
  CallOneAtATime(cistern);
  relay_.BlackHole();
  EXPECT_THAT(cistern.Set("a", "1"), FailsWith("OUTCOME_UNKNOWN", HasSubstr("command_timeout")));
}

TEST_F(PipelineTest, ALoneWriteThatIsCutIsNotSentAgain) {
  const CisternProcess cistern = Start(1);
  CallOneAtATime(cistern);
  relay_.CutAfter(Relay::kReplies, 1);
  EXPECT_THAT(cistern.Call(&CacheRpc::Increment, "key: 'n'"), FailsWith("OUTCOME_UNKNOWN"));
  EXPECT_EQ(redis_.Command("GET", "n"), "1");
}

}  // namespace
}  // namespace cistern::test
