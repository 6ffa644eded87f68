// The memory bound in general: a seeded mix of everything that callers and Redis can do to a cache.

#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdlib>
#include <deque>
#include <random>
#include <string>
#include <vector>

#include "tests/end_to_end/running/flood.h"
#include "tests/end_to_end/running/memory_fixture.h"

namespace cistern::test {
namespace {

using std::chrono::milliseconds;

// One thing that a crowd of callers does.
struct Workload {
  std::string rpc;
  std::string request;
  struct {
    int calls;  // At most.
    int messages = 1;
    bool closes = true;
    bool reads = true;
  } behaviour;
};

class MemoryBoundTest : public MemoryFixture {
 protected:
  static std::string Filler(std::size_t size) { return "'" + std::string(size, 'x') + "'"; }

  static std::string LongNearKeys() {
    v1::GetManyRequest request;
    for (int i = 0; i < 1000; ++i) {
      request.add_keys("near" + std::to_string(i) + std::string(15'000, 'x'));
    }
    return request.SerializeAsString();
  }

  static std::vector<Workload> Workloads() {
    const std::string largest = Filler(15 * kMiB);
    const std::string set_in_batch = "operations {set {key: 'b' value: ";
    const std::string large_get = Bytes<v1::BatchRequest>("operations {get {key: 'large'}}");
    const std::string subscribe = Bytes<v1::SubscribeRequest>("channels: 'news'");
    return {
        // Large requests.
        {"Set", Bytes<v1::SetRequest>("key: 'a' value: " + largest), {.calls = 40}},
        {"Set", Bytes<v1::SetRequest>("key: 'a' value: " + Filler(kMiB)), {.calls = 400}},
        {"Set", Bytes<v1::SetRequest>("key: 'a' value: " + Filler(60 << 10)), {.calls = 2000}},
        {"Fill", Bytes<v1::FillRequest>("key: 'c' claim: 'x' value: " + largest), {.calls = 10}},
        {"Borrow",
         Bytes<v1::BorrowRequest>("args: ['SET', 'a', " + largest + "]"),
         {.calls = 16, .messages = 2}},
        {"BatchStream",
         Bytes<v1::BatchRequest>(set_in_batch + Filler(8 * kMiB) + "}}"),
         {.calls = 20, .messages = 3}},
        {"BatchStream",
         Bytes<v1::BatchRequest>(set_in_batch + Filler(100 << 10) + "}}"),
         {.calls = 500, .messages = 8}},
        {"Multiplex",
         Bytes<v1::BatchRequest>(set_in_batch + Filler(8 * kMiB) + "}}"),
         {.calls = 10, .messages = 3}},
        // Many operations.
        {"Multiplex",
         Bytes<v1::BatchRequest>("operations {increment {key: 'n'}}", 5000),
         {.calls = 8, .messages = 8, .reads = false}},
        {"Batch",
         Bytes<v1::BatchRequest>("operations {run_script {name: 'long'}}", 5000),
         {.calls = 4}},
        {"Batch", Bytes<v1::BatchRequest>("operations {increment {key: 'n'}}", 5000), {.calls = 8}},
        {"DeleteMany", Bytes<v1::DeleteManyRequest>("keys: 'absent'", 5000), {.calls = 8}},
        // Long keys.
        {"DeleteMany", Bytes<v1::DeleteManyRequest>("keys: " + Filler(15'000), 1000), {.calls = 8}},
        {"GetMany", LongNearKeys(), {.calls = 8}},
        {"GetOrClaim", Bytes<v1::GetOrClaimRequest>("key: " + largest), {.calls = 8}},
        // Large replies, read or not.
        {"Get", Bytes<v1::GetRequest>("key: 'large'"), {.calls = 30}},
        {"Get", Bytes<v1::GetRequest>("key: 'large'"), {.calls = 30, .reads = false}},
        {"Get", Bytes<v1::GetRequest>("key: 'near:large'"), {.calls = 500, .reads = false}},
        {"GetMany", Bytes<v1::GetManyRequest>("keys: 'near:large'", 12), {.calls = 30}},
        {"Execute",
         Bytes<v1::ExecuteRequest>("args: ['LRANGE', 'list', '0', '-1']"),
         {.calls = 10}},
        {"BatchStream", large_get, {.calls = 20, .messages = 4, .closes = false, .reads = false}},
        {"Multiplex", large_get, {.calls = 20, .messages = 8, .closes = false, .reads = false}},
        {"Scan", Bytes<v1::ScanRequest>("count: 10"), {.calls = 300, .reads = false}},
        // Callers that wait, or say nothing.
        {"Execute", Bytes<v1::ExecuteRequest>("args: ['BLPOP', 'queue', '0']"), {.calls = 100}},
        {"GetOrClaim", Bytes<v1::GetOrClaimRequest>("key: 'claimed'"), {.calls = 1000}},
        {"BatchStream", "", {.calls = 5000, .messages = 0, .closes = false}},
        {"Get", "", {.calls = 3000, .messages = 0, .closes = false}},
        // Subscribers, and what is published to them.
        {"Subscribe", subscribe, {.calls = 1000, .reads = false}},
        {"Subscribe", subscribe, {.calls = 20}},
        {"Execute",
         Bytes<v1::ExecuteRequest>("args: ['PUBLISH', 'news', " + Filler(kMiB) + "]"),
         {.calls = 30}},
    };
  }

  void FillRedis() {
    Store("large", 8 * kMiB);
    Store("near:large", kMiB);
    redis_.Command("EVAL", "for i = 1, 20000 do redis.call('RPUSH', 'list', ARGV[1]) end", 0,
                   std::string(100, 'x'));
  }

  void DisturbRedis(std::mt19937& random) {
    const auto choice = random() % 6;
    if (choice == 0) relay_.Cut();
    if (choice == 1) relay_.CutAfter(Relay::kReplies, random() % (4 * kMiB));
    if (choice == 2) redis_.Freeze();
    if (choice > 2) redis_.Thaw();
  }

  // On its own connection, and now and then on a new one. It counts in `calls`.
  void CallQuietly(const std::atomic<bool>& stop, std::atomic<int>& calls) const {
    const Client regular = cistern_.NewClient();
    for (; !stop && !HasFailure(); ++calls) {
      const std::string value = std::to_string(calls);
      EXPECT_THAT(regular.Set("a", value, "calm"), Succeeds());
      EXPECT_THAT(
          calls % 10 == 0 ? cistern_.NewClient().Get("a", "calm") : regular.Get("a", "calm"),
          Finds(value));
      static_cast<void>(WaitUntil([&] { return stop.load(); }, milliseconds(10)));
    }
  }
};

TEST_F(MemoryBoundTest, NoMixOfCallersAndFaultsPassesTheBoundOrFailsAQuietCaller) {
  constexpr std::size_t kCrowdsAtOnce = 8;
  const char* const chosen = std::getenv("CISTERN_TEST_SEED");
  const auto seed = chosen != nullptr ? std::stoul(chosen) : 1;
  SCOPED_TRACE("CISTERN_TEST_SEED=" + std::to_string(seed));
  std::mt19937 random(seed);
  FillRedis();
  const std::vector<Workload> workloads = Workloads();
  std::vector<const Workload*> order;
  for (int round = 0; round < 2; ++round) {
    for (const Workload& workload : workloads) order.push_back(&workload);
  }
  std::ranges::shuffle(order, random);

  std::atomic<bool> stop = false;
  std::atomic<int> quiet_calls = 0;
  auto quiet_caller = InBackground([&] { CallQuietly(stop, quiet_calls); });
  Tally outcomes;
  {
    std::deque<Client> connections;
    for (int i = 0; i < 5; ++i) connections.push_back(cistern_.NewClient({.retries = false}));
    std::deque<StreamFlood> crowds;
    const auto dismiss_oldest = [&] {
      if (random() % 3 == 0) crowds.front().Cancel();
      for (const auto& [outcome, count] : crowds.front().Wait()) outcomes[outcome] += count;
      crowds.pop_front();
    };
    // On a busy machine the crowds go on until the quiet caller has had its turns among them.
    for (std::size_t i = 0; i < order.size() || (quiet_calls <= 10 && !HasFailure()); ++i) {
      const Workload* workload = order[i % order.size()];
      DisturbRedis(random);
      const auto& [most_calls, messages, closes, reads] = workload->behaviour;
      const int calls = most_calls - static_cast<int>(random() % (most_calls / 2));
      const milliseconds deadline(500 + random() % 2500);
      crowds.emplace_back(connections[random() % connections.size()],
                          "cistern.v1.CacheService/" + workload->rpc, calls,
                          StreamFlood::Options{.request = workload->request,
                                               .times = messages,
                                               .closes = closes,
                                               .reads = reads,
                                               .deadline = deadline});
      if (crowds.size() == kCrowdsAtOnce) dismiss_oldest();
    }
    redis_.Thaw();
    while (!crowds.empty()) dismiss_oldest();
  }
  stop = true;
  quiet_caller.get();

  RecordProperty("outcomes", testing::PrintToString(outcomes));
  EXPECT_GT(outcomes["ok"], 0) << testing::PrintToString(outcomes);
  EXPECT_GT(outcomes["late"], 0) << testing::PrintToString(outcomes);
  relay_.CutAfter(Relay::kReplies, kMiB << 20);  // In place of a cut that is still due.
}

}  // namespace
}  // namespace cistern::test
