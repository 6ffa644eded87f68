#include <gtest/gtest.h>

#include <atomic>
#include <chrono>
#include <deque>
#include <string>

#include "tests/end_to_end/running/flood.h"
#include "tests/support/http.h"
#include "tests/support/idle_socket.h"
#include "tests/support/service/fixtures.h"
#include "tests/support/threads.h"

namespace cistern::test {
namespace {

std::string Repeated(const std::string& bytes, std::size_t times) {
  std::string text;
  for (std::size_t i = 0; i < times; ++i) text += bytes;
  return text;
}

// Two caches under the default limits. Whatever a test does to `default`, the process stays under
// the cap, and then serves in full with nothing left reserved.
class OverloadTest : public testing::Test {
 protected:
  void TearDown() override {
    EXPECT_TRUE(WaitUntil([&] { return Gauge("cistern_pending_bytes") == 0; }));
    EXPECT_TRUE(WaitUntil([&] { return Gauge("cistern_pipeline_pending_commands") == 0; }));
    EXPECT_EQ(Gauge("cistern_pool_waiters"), 0);
    EXPECT_THAT(cistern_.Set("after", "1"), Succeeds());
    const std::size_t peak = cistern_.process().MemoryBytes("VmHWM");
    RecordProperty("peak_mib", static_cast<int>(peak / kMiB));
    EXPECT_LT(peak, kMemoryCap);
  }

  double Gauge(const std::string& name) const {
    return cistern_.Metrics().Sum(name, {{"cache", "default"}});
  }

  void ExpectTheRestToAnswer() const {
    const Client bystander = cistern_.NewClient();
    EXPECT_THAT(bystander.Set("a", "1", "calm"), Succeeds());
    EXPECT_THAT(bystander.Call(&AdminRpc::ListPools), Succeeds());
    EXPECT_EQ(HttpGet(cistern_.metrics_address(), "/readyz").status, 200);
  }

  void Store(const std::string& key, std::size_t size) {
    redis_.Command("SETRANGE", key, static_cast<std::int64_t>(size - 1), "x");
  }

  RedisServer redis_;
  RedisServer calm_redis_;
  CisternProcess cistern_{OneCache(redis_.url(), kLongTimeouts) + "  calm: {url: '" +
                          calm_redis_.url() + "', command_timeout: 30s, connect_timeout: 30s}\n"};
};

TEST_F(OverloadTest, AFloodOnAFrozenRedisIsRefusedPastTheCachesShare) {
  ASSERT_THAT(cistern_.Set("a", "1"), Succeeds());
  redis_.Freeze();
  Flood flood(cistern_, "Set", SetOf(kMiB), 800);
  // Half of 256 MiB, and each request is held twice.
  EXPECT_TRUE(WaitUntil([&] { return flood.ended() >= 800 - 64; }));
  EXPECT_LE(Gauge("cistern_pending_bytes"), 132 * kMiB);
  ExpectTheRestToAnswer();
  redis_.Thaw();
  EXPECT_THAT(flood.Wait(), ElementsAre(testing::Key("OVERLOADED"), testing::Key("ok")));
}

TEST_F(OverloadTest, ManyOfTheLargestRequestsAtOnce) {
  Flood flood(cistern_, "Set", SetOf(15 * kMiB), 100);
  Tally tally = flood.Wait();
  EXPECT_GT(tally["ok"], 0);
  EXPECT_EQ(tally["ok"] + tally["OVERLOADED"], 100) << testing::PrintToString(tally);
}

// Turns are taken within a connection, so here it is the limit on all uploads that holds.
TEST_F(OverloadTest, TheLargestRequestsOnManyConnections) {
  ASSERT_THAT(cistern_.Set("a", "1"), Succeeds());

  redis_.Freeze();
  const std::string request = SetOf(15 * kMiB);
  std::deque<Client> clients;
  std::deque<Flood> floods;
  for (int i = 0; i < 24; ++i) {
    floods.emplace_back(clients.emplace_back(cistern_.NewClient()), "Set", request, 4);
  }
  EXPECT_TRUE(WaitUntil([&] {
    int ended = 0;
    for (const Flood& flood : floods) ended += flood.ended();
    return ended >= 24 * 4 - 4;
  }));
  ExpectTheRestToAnswer();

  redis_.Thaw();
  for (Flood& flood : floods) {
    EXPECT_THAT(flood.Wait(),
                testing::Each(testing::Key(testing::AnyOf(
                    "ok", "OVERLOADED", HasSubstr("RST_STREAM"), HasSubstr("GOAWAY")))));
  }
}

TEST_F(OverloadTest, ACompressedRequestIsRefusedUninflated) {
  grpc::ClientContext context;
  context.set_compression_algorithm(GRPC_COMPRESS_GZIP);
  const Proto<v1::SetRequest> request = "key: 'a' value: '" + std::string(kMiB, 'x') + "'";
  v1::SetResponse response;
  const grpc::Status status = cistern_.cache().Set(&context, request.message, &response);
  EXPECT_EQ(status.error_code(), grpc::UNIMPLEMENTED);
  EXPECT_THAT(status.error_message(), HasSubstr("gzip"));
  EXPECT_EQ(redis_.Command("EXISTS", "a"), 0);
}

TEST_F(OverloadTest, ShortDeadlinesOnAFrozenRedisLeaveNothingStuck) {
  ASSERT_THAT(cistern_.Set("a", "1"), Succeeds());
  redis_.Freeze();
  const std::string request = SetOf(64 << 10);
  for (int wave = 0; wave < 400; ++wave) {
    Tally tally = Flood(cistern_, "Set", request, 25, std::chrono::milliseconds(10)).Wait();
    ASSERT_EQ(tally["late"] + tally["OVERLOADED"], 25) << testing::PrintToString(tally);
  }
  ExpectTheRestToAnswer();
  redis_.Thaw();
}

// Redis builds all the replies in its own memory, which is why there are no more of them.
TEST_F(OverloadTest, ManyGetsOfOneLargeValue) {
  Store("large", 15 * kMiB);
  const Proto<v1::GetRequest> get = "key: 'large'";
  Flood flood(cistern_, "Get", get.message.SerializeAsString(), 100);
  ExpectTheRestToAnswer();
  Tally tally = flood.Wait();
  EXPECT_GT(tally["ok"], 0);
  EXPECT_EQ(tally["ok"] + tally["OVERLOADED"], 100) << testing::PrintToString(tally);
}

TEST_F(OverloadTest, AnOversizeReplyFailsAloneAndIsNeverHeld) {
  Store("huge", 400'000'000);
  Store("large", 10 * kMiB);
  redis_.Command("EVAL", "for i = 1, 100000 do redis.call('RPUSH', 'list', ARGV[1]) end", 0,
                 std::string(500, 'x'));
  auto huge = InBackground([&] { return cistern_.Get("huge"); });
  EXPECT_THAT(cistern_.Get("absent"), Misses());
  EXPECT_THAT(huge.get(), FailsWith("TOO_LARGE"));
  EXPECT_THAT(cistern_.Execute({"LRANGE", "list", "0", "-1"}), FailsWith("TOO_LARGE"));
  const auto batch =
      cistern_.Call(&CacheRpc::Batch, Repeated("operations {get {key: 'large'}}", 50));
  EXPECT_EQ(batch->failed_count(), 49);
  EXPECT_THAT(batch->results(49), IsError("TOO_LARGE"));
}

TEST_F(OverloadTest, ACallerThatNeverReadsItsStreamIsNoLongerRead) {
  Store("large", 8 * kMiB);
  const Client hoarder = cistern_.NewClient();
  auto stream = hoarder.Open(&CacheRpc::BatchStream);
  const Proto<v1::BatchStreamRequest> batch =
      "operations {get {key: 'large'}} operations {exists {key: '" + std::string(64 << 10, 'k') +
      "'}}";
  std::atomic<int> written = 0;
  auto writer = InBackground([&] {
    while (written < 10'000 && stream.Write(batch)) ++written;
  });
  int seen = 0;
  EXPECT_TRUE(WaitUntil([&] {
    seen = written;
    return seen > 0 && !WaitUntil([&] { return written != seen; }, std::chrono::seconds(1));
  }));
  EXPECT_LT(seen, 10'000);
  EXPECT_LT(Gauge("cistern_pending_bytes"), 40 * kMiB);
  EXPECT_THAT(cistern_.Get("large"), Succeeds());
  ExpectTheRestToAnswer();
  stream.Cancel();
  writer.wait();
}

TEST_F(OverloadTest, MillionsOfTinyFieldsAreRefusedUnparsed) {
  const std::string empty_second_field("\x12\x00", 2);
  const std::string unknown_field("\x78\x00", 2);
  for (const char* rpc : {"Batch", "GetMany", "Execute"}) {
    for (const std::string& field : {empty_second_field, unknown_field}) {
      EXPECT_EQ(Flood(cistern_, rpc, Repeated(field, 8'000'000), 1).Wait(),
                (Tally{{"TOO_LARGE", 1}}));
    }
  }
  EXPECT_EQ(Flood(cistern_, "Get", "\x12\x7f", 1).Wait(), (Tally{{"INVALID_REQUEST", 1}}));
}

TEST_F(OverloadTest, StalledUploadsDoNotBlockTheirConnection) {
  // A Get that is opened as a stream sends its headers, and then nothing.
  const grpc::internal::RpcMethod get("/cistern.v1.CacheService/Get",
                                      grpc::internal::RpcMethod::BIDI_STREAMING);
  using Stalled = grpc::internal::ClientReaderWriterFactory<v1::GetRequest, v1::GetResponse>;
  std::deque<TwoWayStream<v1::GetRequest, v1::GetResponse>> stalled;
  for (int i = 0; i < 10; ++i) {
    auto context = std::make_unique<grpc::ClientContext>();
    std::unique_ptr<grpc::ClientReaderWriter<v1::GetRequest, v1::GetResponse>> stream(
        Stalled::Create(cistern_.channel().get(), get, context.get()));
    stalled.emplace_back(std::move(context), std::move(stream));
  }
  EXPECT_THAT(cistern_.Get("a"), Misses());
  EXPECT_THAT(stalled.front().Finish(), FailsWith("INVALID_REQUEST", HasSubstr("no request")));
}

TEST(NoAccessTest, AClientTakesNothingFromTheBudgetOfACacheThatItMayNotUse) {
  const TempDir files;
  const RedisServer redis;
  // No call fits in this budget, so one that was counted against it would be OVERLOADED.
  const CisternProcess cistern(
      OneCache(redis.url(), "",
               "limits: {max_pending_bytes: 1KiB}\nclients: {outsider: {token_file: " +
                   files.Write("token", "outsider-secret") + ", caches: {own: read}}}") +
          "  own: {url: '" + redis.url() + "/1'}\n",
      {.client = {.token = "outsider-secret"}});
  const std::string batch = Repeated("operations {get {key: 'a'}}", 10'000);
  const auto refused = FailsWith("NOT_ALLOWED", HasSubstr("outsider"));
  EXPECT_THAT(cistern.Get("a"), refused);
  EXPECT_THAT(cistern.Call(&CacheRpc::Batch, batch), refused);
  EXPECT_THAT(cistern.Open(&CacheRpc::Scan).Read(), refused);

  auto stream = cistern.Open(&CacheRpc::BatchStream);
  EXPECT_THAT(stream.Ask(batch)->results(),
              AllOf(SizeIs(10'000), testing::Each(IsError("NOT_ALLOWED"))));
  EXPECT_THAT(stream.Ask("operations {get {key: 'a'}}")->results(),
              ElementsAre(IsError("NOT_ALLOWED")));
  EXPECT_EQ(cistern.Metrics().Sum("cistern_pending_bytes"), 0);
}

TEST(DescriptorLimitTest, RunningOutIsAnErrorWithItsCauseAndThenPasses) {
  const RedisServer redis;
  const CisternProcess cistern(OneCache(redis.url(), kLongTimeouts),
                               {.process = {.limits = {{RLIMIT_NOFILE, 100}}}});
  ASSERT_THAT(cistern.Get("a"), Misses());
  ASSERT_THAT(cistern.Execute({"PING"}), Succeeds());
  {
    std::deque<IdleSocket> sockets;
    for (int i = 0; i < 100; ++i) sockets.emplace_back(cistern.address());
    ASSERT_TRUE(cistern.WaitForLog(cistern.address() + ": Too many open files"));
    sockets.emplace_back(cistern.metrics_address());
    ASSERT_TRUE(cistern.WaitForLog(cistern.metrics_address() + ": Too many open files"));
    EXPECT_THAT(cistern.Get("a"), Misses());
    EXPECT_THAT(cistern.Open(&CacheRpc::Borrow).Ask(""),
                FailsWith("REDIS_UNREACHABLE", HasSubstr("Too many open files")));
  }
  EXPECT_TRUE(WaitUntil([&] { return cistern.NewClient().Open(&CacheRpc::Borrow).Ask("").ok(); }));
  EXPECT_EQ(HttpGet(cistern.metrics_address(), "/livez").status, 200);
}

}  // namespace
}  // namespace cistern::test
