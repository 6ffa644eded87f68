// What stays in memory for long: subscribers, callers that wait for claims, and the near cache.

#include <grpcpp/create_channel.h>
#include <gtest/gtest.h>

#include <chrono>
#include <deque>
#include <memory>
#include <string>

#include "absl/strings/str_cat.h"
#include "tests/end_to_end/near_cache/probes.h"
#include "tests/end_to_end/running/flood.h"
#include "tests/support/service/fixtures.h"
#include "tests/support/threads.h"

namespace cistern::test {
namespace {

// Many calls on a connection of their own, which are cancelled when this is destroyed. A stream
// that is not read takes in 64 KiB at most.
class LastingCalls {
 public:
  explicit LastingCalls(const CisternProcess& cistern)
      : stub_(v1::CacheService::NewStub(cistern.NewClient({.grows_window = false}).channel())) {}

  ~LastingCalls() {
    for (Call& call : calls_) call.context.TryCancel();
    queue_.Shutdown();
    void* tag = nullptr;
    for (bool ok = false; queue_.Next(&tag, &ok);) {
    }
  }

  // Reads `subscribed`, and then nothing more. Gives the reason of a refusal, or else "ok".
  std::string Subscribe(const v1::SubscribeRequest& request) {
    Call& call = calls_.emplace_back();
    call.stream = stub_->AsyncSubscribe(&call.context, request, &queue_, &call);
    v1::SubscribeResponse first;
    if (NextEvent() && (call.stream->Read(&first, &call), NextEvent())) return "ok";
    call.stream->Finish(&call.status, &call);
    NextEvent();
    return StatusOf(call.status, call.context).reason;
  }

  void StartGetOrClaim(const v1::GetOrClaimRequest& request) {
    Call& call = calls_.emplace_back();
    call.answer = stub_->AsyncGetOrClaim(&call.context, request, &queue_);
    call.answer->Finish(&call.response, &call.status, &call);
  }

  // Waits for any GetOrClaim to end.
  v1::GetOrClaimResponse NextAnswer() {
    void* tag = nullptr;
    bool ok = false;
    queue_.Next(&tag, &ok);
    return static_cast<Call*>(tag)->response;
  }

 private:
  struct Call {
    Call() { context.set_deadline(std::chrono::system_clock::now() + 5 * kPatience); }

    grpc::ClientContext context;
    std::unique_ptr<grpc::ClientAsyncReader<v1::SubscribeResponse>> stream;
    std::unique_ptr<grpc::ClientAsyncResponseReader<v1::GetOrClaimResponse>> answer;
    v1::GetOrClaimResponse response;
    grpc::Status status;
  };

  bool NextEvent() {
    void* tag = nullptr;
    bool ok = false;
    return queue_.Next(&tag, &ok) && ok;
  }

  std::unique_ptr<CacheRpc> stub_;
  grpc::CompletionQueue queue_;
  std::deque<Call> calls_;
};

// Two caches under the default limits. The process stays under the cap, and ends with nothing
// left charged.
class LastingMemoryTest : public testing::Test {
 protected:
  void TearDown() override {
    EXPECT_TRUE(WaitUntil([&] { return PendingBytes() == 0; }));
    const std::size_t peak = cistern_.process().MemoryBytes("VmHWM");
    RecordProperty("peak_mib", static_cast<int>(peak / kMiB));
    EXPECT_LT(peak, kMemoryCap);
  }

  double PendingBytes() const {
    return cistern_.Metrics().Sum("cistern_pending_bytes", {{"cache", "default"}});
  }

  void SubscribeToNews(LastingCalls& calls, int count) {
    const Proto<v1::SubscribeRequest> request = "channels: 'news'";
    for (int i = 0; i < count; ++i) ASSERT_EQ(calls.Subscribe(request.message), "ok") << i;
  }

  RedisServer redis_;
  CisternProcess cistern_{OneCache(redis_.url(), kLongTimeouts) + "  calm: {url: '" + redis_.url() +
                          "/1'}\n"};
};

TEST_F(LastingMemoryTest, SlowSubscribersShareOneCopyOfAMessage) {
  LastingCalls slow(cistern_);
  SubscribeToNews(slow, 1500);
  auto quick = cistern_.Open(&CacheRpc::Subscribe, "channels: 'news'");
  ASSERT_THAT(quick.Read(), Replies("subscribed: true"));
  const double idle = PendingBytes();

  for (int i = 0; i < 3; ++i) {
    redis_.Command("PUBLISH", "news", std::string(kMiB, 'x'));
    EXPECT_EQ(quick.Read()->payload().size(), kMiB);
  }
  EXPECT_THAT(PendingBytes() - idle, AllOf(testing::Gt(3 * kMiB), testing::Lt(4 * kMiB)));
  EXPECT_THAT(cistern_.Get("a"), Misses());
}

TEST_F(LastingMemoryTest, IdleSubscribersLeaveRoomForCalls) {
  LastingCalls idle(cistern_);
  SubscribeToNews(idle, 8500);
  EXPECT_THAT(cistern_.Get("a"), Misses());
}

TEST_F(LastingMemoryTest, SubscribersWithManyLongTopicsAreRefusedBeforeOtherCallsAre) {
  LastingCalls idle(cistern_);
  int accepted = 0;
  for (int subscriber = 0; subscriber < 12; ++subscriber) {
    v1::SubscribeRequest request;
    for (int topic = 0; topic < 10'000; ++topic) {
      request.add_channels(absl::StrCat(subscriber, ":", topic, std::string(400, 'x')));
    }
    const std::string outcome = idle.Subscribe(request);
    EXPECT_THAT(outcome, testing::AnyOf("ok", "OVERLOADED"));
    accepted += outcome == "ok" ? 1 : 0;
  }
  EXPECT_EQ(accepted, 2);
  EXPECT_THAT(cistern_.Set("large", std::string(15 * kMiB, 'x')), Succeeds());
}

TEST_F(LastingMemoryTest, WaitersForManyClaimsPollAtABoundedRate) {
  constexpr int kKeys = 5000;
  LastingCalls calls(cistern_);
  const auto ask = [&](int key) {
    calls.StartGetOrClaim(
        Proto<v1::GetOrClaimRequest>(absl::StrCat("key: '", key, "' claim_ttl {seconds: 600}"))
            .message);
  };
  ask(0);
  const std::string claim = calls.NextAnswer().claim();
  for (int key = 1; key < kKeys; ++key) ask(key);
  for (int key = 1; key < kKeys; ++key) ASSERT_TRUE(calls.NextAnswer().has_claim());

  // A key's first poll is caused by its caller, and all later ones keep to the rate.
  const std::int64_t before = redis_.CommandCount("eval");
  const auto start = std::chrono::steady_clock::now();
  auto asked = InBackground([&] {
    for (int key = 0; key < kKeys; ++key) ask(key);
    return calls.NextAnswer();
  });
  // One wait for all these polls would demand a speed, which a sanitizer on a busy machine lacks.
  std::int64_t polls = 0;
  for (int wanted = 1000; wanted <= 4 * kKeys; wanted += 1000) {
    EXPECT_TRUE(WaitUntil([&] {
      polls = redis_.CommandCount("eval") - before;
      return polls >= wanted;
    }));
  }
  const std::int64_t repeated = polls - kKeys;
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  EXPECT_LE(repeated, 8000 * elapsed.count() + 80);

  EXPECT_THAT(cistern_.Call(&CacheRpc::Fill, "key: '0' value: 'v' claim: '" + claim + "'"),
              Replies("stored: true"));
  EXPECT_EQ(asked.get().value(), "v");
}

TEST_F(LastingMemoryTest, AWaitersQueueIsChargedForItsKey) {
  v1::GetOrClaimRequest request;
  request.set_key(std::string(kMiB, 'k'));
  request.mutable_claim_ttl()->set_seconds(600);
  LastingCalls calls(cistern_);
  calls.StartGetOrClaim(request);
  ASSERT_TRUE(calls.NextAnswer().has_claim());
  ASSERT_TRUE(WaitUntil([&] { return PendingBytes() == 0; }));
  auto waiter = InBackground([&] { return cistern_.Call(&CacheRpc::GetOrClaim, request); });
  // Twice for the request, and three times for the queue.
  EXPECT_TRUE(WaitUntil([&] { return PendingBytes() > 5 * kMiB; }));
  redis_.Command("FLUSHALL");
  EXPECT_TRUE(waiter.get()->has_claim());
}

TEST(ClaimPollMemoryTest, AValueThatAPollFindsMustFitTheBudgetAndTheMessage) {
  RedisServer redis;
  const CisternProcess cistern(OneCache(
      redis.url(), kLongTimeouts, "limits: {max_pending_bytes: 3MiB, max_message_size: 4MiB}"));
  const auto wait_for_value_of = [&](int mebibytes) {
    const std::string key = std::to_string(mebibytes);
    const std::string request = "key: '" + key + "' claim_ttl {seconds: 600}";
    EXPECT_TRUE(cistern.Call(&CacheRpc::GetOrClaim, request)->has_claim());
    const std::int64_t polls = redis.CommandCount("eval");
    auto waiter = InBackground([&] { return cistern.Call(&CacheRpc::GetOrClaim, request); });
    EXPECT_TRUE(WaitUntil([&] { return redis.CommandCount("eval") > polls; }));
    redis.Command("SETRANGE", key, (mebibytes << 20) - 1, "x");
    return waiter.get();
  };
  EXPECT_EQ(wait_for_value_of(1)->value().size(), 1 << 20);
  // The poll's copy and the caller's do not fit together, and then not even the poll's does.
  EXPECT_THAT(wait_for_value_of(2), FailsWith("OVERLOADED"));
  EXPECT_THAT(wait_for_value_of(3), FailsWith("OVERLOADED"));
  EXPECT_THAT(wait_for_value_of(5), FailsWith("TOO_LARGE", HasSubstr("max_message_size")));
}

TEST(NearCacheMemoryTest, AFlushGivesTheMemoryBack) {
  constexpr int kKeys = 40'000;
  constexpr int kKeysPerCall = 500;
  RedisServer redis;
  redis.Command("EVAL", "for i = 1, ARGV[1] do redis.call('SET', i - 1, ARGV[2]) end", 0, kKeys,
                std::string(3000, 'x'));
  const CisternProcess cistern(
      OneCache(redis.url(), absl::StrCat(kLongTimeouts, "near_cache: {max_bytes: 256MiB}")));
  ASSERT_TRUE(WaitForTracking(cistern));
  for (int first = 0; first < kKeys; first += kKeysPerCall) {
    v1::GetManyRequest request;
    for (int key = first; key < first + kKeysPerCall; ++key) request.add_keys(std::to_string(key));
    ASSERT_THAT(cistern.Call(&CacheRpc::GetMany, request), Succeeds());
  }
  ASSERT_EQ(NearStats(cistern).entries(), kKeys);
  const std::size_t full = cistern.process().MemoryBytes();

  redis.Command("FLUSHDB");
  EXPECT_TRUE(WaitUntil([&] { return NearStats(cistern).entries() == 0; }));
  EXPECT_THAT(cistern.Get("0"), Misses());
  if (kSanitized) return;  // A sanitizer keeps freed memory.
  EXPECT_TRUE(WaitUntil([&] { return cistern.process().MemoryBytes() < full - (100 << 20); }));
  RecordProperty("full_mib", static_cast<int>(full >> 20));
  RecordProperty("flushed_mib", static_cast<int>(cistern.process().MemoryBytes() >> 20));
}

}  // namespace
}  // namespace cistern::test
