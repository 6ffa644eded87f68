#include <chrono>
#include <functional>
#include <string>
#include <vector>

#include "tests/support/service/fixtures.h"
#include "tests/support/threads.h"
#include "tests/support/wait.h"

namespace cistern::test {
namespace {

// Each test runs with one I/O thread and with four.
class NetworkFaultTest : public testing::TestWithParam<int> {
 protected:
  CisternProcess Start(const std::string& cache_keys = kLongTimeouts) const {
    return CisternProcess(
        OneCache(relay_.url(), cache_keys, "io_threads: " + std::to_string(GetParam())));
  }

  // Waits for one call to succeed, so that a fault meets an open connection and not a handshake.
  static bool Serves(const Client& client) {
    return WaitUntil([&] { return client.Get("a").ok(); });
  }

  static constexpr char kShortTimeouts[] = "connect_timeout: 1s\ncommand_timeout: 1s";
  static constexpr char kOneConnection[] = "pool: {max_total_per_key: 1}\ncommand_timeout: 1s";

  RedisServer redis_;
  Relay relay_{redis_.port()};
};

INSTANTIATE_TEST_SUITE_P(IoThreads, NetworkFaultTest, testing::Values(1, 4),
                         testing::PrintToStringParamName());

TEST_P(NetworkFaultTest, AnAbandonedCallsReplyGoesToNobodyElse) {
  const CisternProcess cistern = Start();
  const CallOptions hurried{.deadline = std::chrono::milliseconds(50)};
  const std::vector<std::function<CallStatus(const std::string&)>> reads = {
      [&](auto key) { return cistern.Call(&CacheRpc::Get, "key: " + key, hurried); },
      [&](auto key) { return cistern.Call(&CacheRpc::GetMany, "keys: " + key, hurried); },
      [&](auto key) {
        return cistern.Call(&CacheRpc::Execute, "args: 'GET' args: " + key, hurried);
      },
      [&](auto key) {
        return cistern.Call(&CacheRpc::Batch, "operations {get {key: " + key + "}}", hurried);
      },
      [&](auto key) {
        return cistern.Call(&CacheRpc::Batch, "atomic: true operations {get {key: " + key + "}}",
                            hurried);
      },
      [&](auto key) {
        return cistern.Open(&CacheRpc::BatchStream, hurried)
            .Ask("operations {get {key: " + key + "}}");
      },
      [&](auto key) { return cistern.Open(&CacheRpc::Scan, "match: " + key, hurried).Read(); },
  };
  redis_.Command("SET", "b", "b's value");
  ASSERT_THAT(cistern.Execute({"GET", "b"}), Succeeds());

  int serial = 0;
  for (const auto& read : reads) {
    const std::string key = "abandoned" + std::to_string(++serial);
    redis_.Command("SET", key, key);
    relay_.Hold(Relay::kReplies, key);
    ASSERT_TRUE(WaitUntil([&] {
      EXPECT_EQ(read("'" + key + "'").code, grpc::DEADLINE_EXCEEDED) << key;
      return relay_.Saw(Relay::kReplies, key);
    }));
    auto next = InBackground([&] { return cistern.Get("b"); });
    relay_.Release(Relay::kReplies);
    EXPECT_THAT(next.get(), Finds("b's value")) << key;
  }
  EXPECT_EQ(cistern.Call(&AdminRpc::ListPools)->total().destroyed_count(), 0);
}

TEST_P(NetworkFaultTest, AWriteThatTimesOutIsNeverSentTwice) {
  const CisternProcess cistern = Start(kOneConnection);
  ASSERT_TRUE(Serves(cistern));
  redis_.Freeze();
  EXPECT_THAT(cistern.Call(&CacheRpc::Increment, "key: 'n'"),
              FailsWith("OUTCOME_UNKNOWN", HasSubstr(relay_.address())));
  redis_.Thaw();
  ASSERT_TRUE(Serves(cistern));
  EXPECT_LE(redis_.Command("INCRBY", "n", 0).integer, 1);
}

TEST_P(NetworkFaultTest, AReadOfAFrozenRedisFailsAndNamesIt) {
  const CisternProcess cistern = Start(kShortTimeouts);
  ASSERT_TRUE(Serves(cistern));
  redis_.Freeze();
  const auto read = cistern.Get("a");
  EXPECT_THAT(read, testing::AnyOf(FailsWith("TIMEOUT"), FailsWith("REDIS_UNREACHABLE")));
  EXPECT_THAT(read.message, HasSubstr(relay_.address()));
  redis_.Thaw();
  EXPECT_TRUE(Serves(cistern));
}

TEST_P(NetworkFaultTest, AfterACutOnlyReadsAreTriedAgain) {
  const CisternProcess cistern = Start();
  redis_.Command("SET", "marked", "1");
  relay_.Hold(Relay::kReplies, "marked");
  auto batch = InBackground([&] {
    return cistern.Call(&CacheRpc::Batch,
                        "operations: [{get {key: 'marked'}}, {increment {key: 'n'}}]");
  });
  ASSERT_TRUE(WaitUntil([&] { return redis_.Command("GET", "n") == "1"; }));
  relay_.Cut();
  relay_.Release(Relay::kReplies);
  EXPECT_THAT(batch.get()->results(),
              ElementsAre(IsProto("get {found: true value: '1'}"), IsError("OUTCOME_UNKNOWN")));
  EXPECT_EQ(redis_.Command("GET", "n"), "1");
}

TEST_P(NetworkFaultTest, ARetriedReadNeverSeesALaterWriteOfItsBatch) {
  const CisternProcess cistern = Start();
  redis_.Command("SET", "marked", "old");
  relay_.Hold(Relay::kReplies, "marked");
  auto batch = InBackground([&] {
    return cistern.Call(&CacheRpc::Batch,
                        "operations: [{get {key: 'marked'}}, {set {key: 'marked' value: 'new'}}]");
  });
  ASSERT_TRUE(WaitUntil([&] { return redis_.Command("GET", "marked") == "new"; }));
  relay_.Cut();
  relay_.Release(Relay::kReplies);
  EXPECT_THAT(batch.get()->results(),
              ElementsAre(IsError("REDIS_UNREACHABLE"), IsError("OUTCOME_UNKNOWN")));
}

TEST_P(NetworkFaultTest, AStreamKeepsItsOrderAmongOthers) {
  constexpr int kMessages = 200;
  const CisternProcess cistern = Start();
  RunTogether(4, [&](int caller) {
    const std::string request = "operations {increment {key: '" + std::to_string(caller) + "'}}";
    auto stream = cistern.Open(&CacheRpc::BatchStream);
    const auto writer = InBackground([&] {
      for (int i = 0; i < kMessages; ++i) stream.Write(request);
    });
    for (int i = 1; i <= kMessages; ++i) {
      ASSERT_THAT(stream.Read(), Replies("results {increment {value: " + std::to_string(i) + "}}"));
    }
    writer.wait();
  });
}

TEST_P(NetworkFaultTest, AWriteWhoseCallerLeftBeforeItWasSentNeverRuns) {
  relay_.Hold(Relay::kReplies);
  const CisternProcess cistern = Start();
  const CallOptions hurried{.deadline = std::chrono::milliseconds(200)};
  const Labels sets = {{"grpc_method", "Set"}};
  // On a busy machine the deadline can pass before the call reaches Cistern.
  ASSERT_TRUE(WaitUntil([&] {
    EXPECT_EQ(cistern.Call(&CacheRpc::Set, "key: 'a'", hurried).code, grpc::DEADLINE_EXCEEDED);
    return cistern.Metrics().Sum("grpc_server_started_total", sets) > 0;
  }));
  ASSERT_TRUE(WaitUntil([&] {
    const Scrape metrics = cistern.Metrics();
    return metrics.Sum("grpc_server_handled_total", sets) ==
               metrics.Sum("grpc_server_started_total", sets) &&
           metrics.Sum("cistern_pipeline_pending_commands") == 0;
  }));
  relay_.Release(Relay::kReplies);
  EXPECT_THAT(cistern.Get("a"), Misses());
}

TEST_P(NetworkFaultTest, HalfAReplyIsNeverServed) {
  const CisternProcess cistern = Start();
  const std::string value(1000, 'v');
  ASSERT_THAT(cistern.Set("a", value), Succeeds());
  relay_.CutAfter(Relay::kReplies, 500);
  EXPECT_THAT(cistern.Get("a"), Finds(value));
}

TEST_P(NetworkFaultTest, BytesMayArriveOneAtATime) {
  const CisternProcess cistern = Start();
  // Gets the long reply to COMMAND out of the way.
  ASSERT_THAT(cistern.Execute({"RPUSH", "list", "x", ""}), Succeeds());
  relay_.Split(Relay::kRequests, 1);
  relay_.Split(Relay::kReplies, 1);
  EXPECT_THAT(cistern.Call(&CacheRpc::Batch, R"(operations: [{set {key: 'a' value: '\r\n'}},
                  {get {key: 'a'}}, {execute {args: ['LRANGE', 'list', '0', '-1']}}])"),
              Replies(R"(results: [{set {stored: true}}, {get {found: true value: '\r\n'}},
                  {execute {reply {array {items: [{bulk: 'x'}, {bulk: ''}]}}}}])"));
}

TEST_P(NetworkFaultTest, APeerThatVanishesIsReplaced) {
  const CisternProcess cistern = Start(kOneConnection);
  ASSERT_TRUE(Serves(cistern));
  relay_.BlackHole();
  EXPECT_THAT(cistern.Set("a", "lost"), FailsWith("OUTCOME_UNKNOWN"));
  EXPECT_THAT(cistern.Set("a", "1"), Succeeds());
  EXPECT_EQ(cistern.Call(&AdminRpc::ListPools)->total().destroyed_count(), 1);
}

TEST_P(NetworkFaultTest, AConnectionWhoseHandshakeTimedOutIsNeverLent) {
  relay_.Hold(Relay::kReplies);
  const CisternProcess cistern = Start(std::string(kShortTimeouts) + "\npool: {max_wait: 30s}");
  EXPECT_THAT(cistern.Set("a", "early"), FailsWith("REDIS_UNREACHABLE"));
  EXPECT_EQ(cistern.Call(&AdminRpc::ListPools)->total().borrowed_count(), 0);
  redis_.Command("SET", "b", "2");
  relay_.Release(Relay::kReplies);
  ASSERT_TRUE(Serves(cistern));
  EXPECT_THAT(cistern.Get("b"), Finds("2"));
  EXPECT_THAT(cistern.Get("a"), Misses());
}

TEST_P(NetworkFaultTest, DeadlinesShorterThanAConnectCauseNoStorm) {
  relay_.Hold(Relay::kReplies);
  const CisternProcess cistern = Start();
  RunTogether(8, [&](int) {
    for (int i = 0; i < 15; ++i) {
      EXPECT_EQ(
          cistern.Call(&CacheRpc::Get, "key: 'a'", {.deadline = std::chrono::milliseconds(20)})
              .code,
          grpc::DEADLINE_EXCEEDED);
    }
  });
  relay_.Release(Relay::kReplies);
  EXPECT_THAT(cistern.Get("a"), Misses());
  EXPECT_LE(relay_.accepted_count(), 2 * GetParam());
  EXPECT_EQ(cistern.Call(&AdminRpc::ListPools)->total().destroyed_count(), 0);
}

TEST_P(NetworkFaultTest, ManyCallersShareFewConnectionsAndGetTheirOwnReplies) {
  const CisternProcess cistern = Start();
  RunTogether(32, [&](int caller) {
    const std::string key = std::to_string(caller);
    for (int i = 0; i < 15; ++i) {
      const std::string value = key + '/' + std::to_string(i);
      ASSERT_THAT(cistern.Set(key, value), Succeeds());
      ASSERT_THAT(cistern.Get(key), Finds(value));
    }
  });
  EXPECT_LE(relay_.accepted_count(), 2 * GetParam());
}

TEST_P(NetworkFaultTest, CutsUnderLoadNeitherRepeatNorHideAWrite) {
  const CisternProcess cistern = Start();
  RunTogether(8, [&](int caller) {
    const std::string key = std::to_string(caller);
    int applied = 0;
    int unknown = 0;
    for (int i = 0; i < 60; ++i) {
      if (i % 20 == caller) relay_.Cut();
      const auto outcome = cistern.Call(&CacheRpc::Increment, "key: '" + key + "'");
      applied += outcome.ok() ? 1 : 0;
      unknown += outcome.reason == "OUTCOME_UNKNOWN" ? 1 : 0;
      EXPECT_THAT(outcome, testing::AnyOf(Succeeds(), FailsWith("OUTCOME_UNKNOWN"),
                                          FailsWith("REDIS_UNREACHABLE")));
    }
    EXPECT_THAT(redis_.Command("INCRBY", key, 0).integer,
                AllOf(testing::Ge(applied), testing::Le(applied + unknown)));
  });
  EXPECT_TRUE(Serves(cistern));
}

}  // namespace
}  // namespace cistern::test
