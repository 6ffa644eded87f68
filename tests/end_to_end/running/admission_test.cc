#include <gtest/gtest.h>

#include <deque>
#include <string>

#include "tests/end_to_end/running/flood.h"
#include "tests/end_to_end/running/memory_fixture.h"
#include "tests/support/service/multiplex_client.h"

namespace cistern::test {
namespace {

using AdmissionTest = MemoryFixture;

TEST_F(AdmissionTest, LargeCommandsOnBorrowedConnectionsAreRefusedPastTheShare) {
  ASSERT_THAT(
      cistern_.Call(&AdminRpc::UpdatePoolConfig, "cache: 'default' config {max_total_per_key: 32}"),
      Succeeds());
  std::deque<TwoWayStream<v1::BorrowRequest, v1::BorrowResponse>> streams;
  for (int i = 0; i < 32; ++i) {
    ASSERT_THAT(streams.emplace_back(cistern_.Open(&CacheRpc::Borrow)).Ask("args: 'PING'"),
                Succeeds());
  }
  redis_.Freeze();
  Proto<v1::BorrowRequest> set = "args: ['SET', 'a']";
  set.message.add_args(std::string(15 * kMiB, 'x'));
  const auto refused = [&] {
    return cistern_.Metrics().Sum("cistern_operations_total", {{"outcome", "OVERLOADED"}});
  };
  // Half of 256 MiB takes four, since each request is held twice. They go one at a time, or the
  // limit on uploads might end them before they ask to be admitted.
  for (int sent = 1; sent <= 32; ++sent) {
    streams[sent - 1].Write(set);
    ASSERT_TRUE(WaitUntil([&] {
      return sent <= 4 ? Gauge("cistern_pending_bytes") >= sent * 30.0 * kMiB
                       : refused() == sent - 4;
    })) << "request "
        << sent;
  }
  EXPECT_THAT(cistern_.Set("a", "1", "calm"), Succeeds());
  redis_.Thaw();
  int stored = 0;
  for (auto& stream : streams) stored += stream.Read().ok() ? 1 : 0;
  EXPECT_EQ(stored, 4);
}

TEST_F(AdmissionTest, SmallBatchesOfManyStreamsPassTheShareByABoundedAmount) {
  ASSERT_THAT(cistern_.Set("a", "1"), Succeeds());
  redis_.Freeze();
  const Proto<v1::BatchStreamRequest> batch =
      "operations {set {key: 'a' value: '" + std::string(200 << 10, 'x') + "'}}";
  std::deque<TwoWayStream<v1::BatchStreamRequest, v1::BatchStreamResponse>> streams;
  for (int i = 0; i < 1000; ++i)
    streams.emplace_back(cistern_.Open(&CacheRpc::BatchStream)).Write(batch);
  EXPECT_THAT(streams.back().Read()->results(), ElementsAre(IsError("OVERLOADED")));
  EXPECT_LT(Gauge("cistern_pending_bytes"), 140 * kMiB);
  EXPECT_THAT(cistern_.Set("a", "1", "calm"), Succeeds());
  redis_.Thaw();
  EXPECT_TRUE(streams.front().Read()->results(0).set().stored());
}

// Each request is of 20 KB, and its refusal of over a megabyte.
TEST_F(AdmissionTest, RefusalsThatNobodyReadsAreBounded) {
  const std::string batch =
      Bytes<v1::BatchRequest>("cache: 'absent'") + Bytes<v1::BatchRequest>("operations {}", 10'000);
  const StreamFlood flood(cistern_, "cistern.v1.CacheService/BatchStream", 600,
                          {.request = batch, .times = 4, .reads = false});
  const auto ended = [&] {
    return cistern_.Metrics().Sum("grpc_server_handled_total", {{"grpc_code", "NotFound"}});
  };
  EXPECT_TRUE(WaitUntil([&] { return ended() > 300; }));
  EXPECT_THAT(cistern_.Open(&CacheRpc::BatchStream).Ask("cache: 'absent' operations {}")->results(),
              ElementsAre(IsError("UNKNOWN_CACHE")));
}

TEST_F(AdmissionTest, RefusalsThatNobodyReadsEndNoOtherMultiplexStream) {
  // Each refusal quotes the name, so that few operations make a large response.
  const std::string message = Bytes<v1::BatchRequest>("cache: '" + std::string(100, '\x7f') + "'") +
                              Bytes<v1::BatchRequest>("operations {}", 1000);
  const Client flooder = cistern_.NewClient({.retries = false});
  const StreamFlood flood(flooder, "cistern.v1.CacheService/Multiplex", 90,
                          {.request = message, .times = 20, .reads = false});
  EXPECT_TRUE(WaitUntil([&] {
    return cistern_.Metrics().Sum("grpc_server_handled_total", {{"grpc_code", "NotFound"}}) > 20;
  }));
  MultiplexClient stream(cistern_);
  for (int i = 0; i < 50; ++i) {
    EXPECT_THAT(stream.Ask("cache: 'absent' operations {}"), IsError("UNKNOWN_CACHE"));
  }
}

// A deletion holds its key three times, and a read that fills the near cache four.
TEST(LongKeysTest, TheirFurtherCopiesAreCharged) {
  for (const std::string rpc : {"GetMany", "DeleteMany", "Batch"}) {
    RedisServer redis;
    const CisternProcess cistern(
        OneCache(redis.url(), std::string(kLongTimeouts) + "near_cache: {}"));
    ASSERT_TRUE(WaitUntil([&] {
      return cistern.Get("a").ok() && cistern.Metrics().Sum("cistern_near_cache_entries") == 1;
    }));
    redis.Freeze();
    std::deque<Flood> calls;
    for (int call = 1; call <= 4; ++call) {
      v1::GetManyRequest keys;
      v1::BatchRequest deletes;
      for (int i = 0; i < 500; ++i) {
        keys.add_keys(std::to_string(call * 1000 + i) + std::string(15'000, 'x'));
        deletes.add_operations()->mutable_delete_()->set_key(keys.keys(i));
      }
      const std::string request =
          rpc == "Batch" ? deletes.SerializeAsString() : keys.SerializeAsString();
      calls.emplace_back(cistern, rpc, request, 1);
      const double charged = call * 500 * 15'000.0 * (rpc == "GetMany" ? 4 : 3);
      EXPECT_TRUE(WaitUntil([&] {
        return cistern.Metrics().Sum("cistern_pending_bytes") > charged;
      })) << rpc;
    }
    redis.Thaw();
    for (Flood& call : calls) EXPECT_EQ(call.Wait(), (Tally{{"ok", 1}})) << rpc;
  }
}

TEST_F(AdmissionTest, GetManyStopsAtTheFirstValueThatDoesNotFit) {
  Store("near:large", 3 * kMiB);
  ASSERT_TRUE(WaitUntil(
      [&] { return cistern_.Get("near:large").ok() && Gauge("cistern_near_cache_entries") == 1; }));
  const auto hits = [&] {
    return cistern_.Call(&AdminRpc::GetNearCacheStats)->caches(0).hit_count();
  };
  const auto before = hits();
  Proto<v1::GetManyRequest> request;
  for (int i = 0; i < 10'000; ++i) request.message.add_keys("near:large");
  EXPECT_THAT(cistern_.Call(&CacheRpc::GetMany, request), FailsWith("TOO_LARGE"));
  EXPECT_EQ(hits() - before, 6);
}

TEST(IdentityTest, ACallerWithoutATokenIsRefusedFromItsHeaders) {
  const TempDir files;
  const RedisServer redis;
  const CisternProcess cistern(
      OneCache(redis.url(), "",
               "clients: {shop: {token_file: " + files.Write("token", "shop-secret") +
                   ", caches: {default: read}}}"));
  for (const std::string rpc : {"Set", "Batch", "BatchStream", "Borrow", "Scan", "Subscribe"}) {
    StreamFlood silent(cistern, "cistern.v1.CacheService/" + rpc, 1, {.deadline = kPatience});
    EXPECT_EQ(silent.Wait(), (Tally{{"UNAUTHENTICATED", 1}})) << rpc;
  }
}

TEST(IdentityTest, AClientsCountsOutliveTheCacheThatAReloadReplaces) {
  const RedisServer redis;
  const CisternProcess cistern(OneCache(redis.url(), kLongTimeouts));
  ASSERT_THAT(cistern.Get("a"), Misses());
  cistern.WriteConfig(OneCache(redis.url() + "/1", kLongTimeouts));
  ASSERT_THAT(cistern.Call(&AdminRpc::ReloadConfig), Succeeds());
  ASSERT_THAT(cistern.Get("a"), Misses());
  EXPECT_EQ(cistern.Metrics().Sum("cistern_operations_total", {{"operation", "get"}}), 2);
}

}  // namespace

}  // namespace cistern::test
