// How callers that leave before their answers are counted.

#include <chrono>
#include <future>
#include <memory>
#include <string>
#include <vector>

#include "tests/support/service/fixtures.h"
#include "tests/support/threads.h"
#include "tests/support/wait.h"

namespace cistern::test {
namespace {

class DepartureTest : public testing::Test {
 protected:
  // Leaves an open connection on each lane but the listeners'.
  void SetUp() override {
    ASSERT_THAT(cistern_.Set("a", "1"), Succeeds());
    auto loan = cistern_.Open(&CacheRpc::Borrow);
    ASSERT_THAT(loan.Ask("args: 'PING'"), Succeeds());
    ASSERT_THAT(loan.Finish(), Succeeds());
  }

  bool Counts(const std::string& operation, const std::string& outcome, int count = 1) const {
    return Reaches("cistern_operations_total", {{"operation", operation}, {"outcome", outcome}},
                   count);
  }
  bool Ends(const std::string& method, const std::string& code) const {
    return Reaches("grpc_server_handled_total", {{"grpc_method", method}, {"grpc_code", code}}, 1);
  }
  bool Reaches(const std::string& family, const Labels& labels, int count) const {
    return WaitUntil([&] { return cistern_.Metrics().Sum(family, labels) == count; });
  }
  bool RedisGets(const std::string& text) const {
    return WaitUntil([&] { return relay_.Saw(Relay::kRequests, text); });
  }

  // Long enough for a busy machine to take the request up first.
  const CallOptions hurried_{.deadline = std::chrono::milliseconds(1500)};
  RedisServer redis_;
  Relay relay_{redis_.port()};
  CisternProcess cistern_{OneCache(relay_.url(), kLongTimeouts, "slow_call_threshold: 100ms")};
};

TEST_F(DepartureTest, AnAnswerThatComesTooLateIsNotOk) {
  relay_.Hold(Relay::kReplies);
  std::vector<std::future<grpc::StatusCode>> calls;
  const auto miss = [&](auto rpc, const char* request) {
    calls.push_back(
        InBackground([this, rpc, request] { return cistern_.Call(rpc, request, hurried_).code; }));
  };
  miss(&CacheRpc::Get, "key: 'a'");
  miss(&CacheRpc::GetMany, "keys: 'a'");
  miss(&CacheRpc::DeleteMany, "keys: 'b'");
  miss(&CacheRpc::GetOrClaim, "key: 'a'");
  miss(&CacheRpc::Fill, "key: 'b' claim: 'c' value: '1'");
  miss(&CacheRpc::Batch, "operations: [{exists {key: 'a'}}, {exists {key: 'b'}}]");
  for (auto& call : calls) EXPECT_EQ(call.get(), grpc::DEADLINE_EXCEEDED);
  // The calls count as they end, although Redis has not answered yet.
  EXPECT_TRUE(Reaches("grpc_server_handled_total", {{"grpc_code", "DeadlineExceeded"}}, 6));
  relay_.Release(Relay::kReplies);

  for (const char* operation : {"get", "get_many", "delete_many", "get_or_claim", "fill"}) {
    EXPECT_TRUE(Counts(operation, "DEADLINE_EXCEEDED")) << operation;
  }
  EXPECT_TRUE(Counts("exists", "DEADLINE_EXCEEDED", 2));
  EXPECT_EQ(cistern_.Metrics().Sum("cistern_operations_total", {{"outcome", "ok"}}), 2);
  EXPECT_TRUE(cistern_.WaitForLog("rpc=Get cache=default client=anonymous outcome=DEADLINE_EX"));
}

TEST_F(DepartureTest, ADeadlineThatGrpcRoundsUpIsNoCancellation) {
  relay_.Hold(Relay::kReplies);
  EXPECT_EQ(
      cistern_.Call(&CacheRpc::Get, "key: 'a'", {.deadline = std::chrono::milliseconds(1001)}).code,
      grpc::DEADLINE_EXCEEDED);
  EXPECT_TRUE(Ends("Get", "DeadlineExceeded"));
  relay_.Release(Relay::kReplies);
  EXPECT_TRUE(Counts("get", "DEADLINE_EXCEEDED"));
}

TEST_F(DepartureTest, ACancelledCallCountsAsSuch) {
  grpc::ClientContext context;
  const Proto<v1::ExecuteRequest> request("args: ['BLPOP', 'queue', '0']");
  v1::ExecuteResponse response;
  auto call =
      InBackground([&] { return cistern_.cache().Execute(&context, request.message, &response); });
  EXPECT_TRUE(RedisGets("queue"));
  context.TryCancel();
  EXPECT_EQ(call.get().error_code(), grpc::CANCELLED);
  EXPECT_TRUE(Counts("execute", "CANCELLED"));
  EXPECT_TRUE(Ends("Execute", "Canceled"));
}

TEST_F(DepartureTest, ACallerThatLeavesBeforeItsRequestMadeNoInvalidOne) {
  grpc::ClientContext context;
  context.set_deadline(std::chrono::system_clock::now() + hurried_.deadline);
  const grpc::internal::RpcMethod get("/cistern.v1.CacheService/Get",
                                      grpc::internal::RpcMethod::BIDI_STREAMING);
  const std::unique_ptr<grpc::ClientReaderWriter<v1::GetRequest, v1::GetResponse>> silent(
      grpc::internal::ClientReaderWriterFactory<v1::GetRequest, v1::GetResponse>::Create(
          cistern_.channel().get(), get, &context));
  EXPECT_EQ(silent->Finish().error_code(), grpc::DEADLINE_EXCEEDED);
  EXPECT_TRUE(Ends("Get", "DeadlineExceeded"));
}

TEST_F(DepartureTest, ABatchStreamCountsItsRunningAndItsWaitingOperations) {
  relay_.Hold(Relay::kReplies);
  auto stream = cistern_.Open(&CacheRpc::BatchStream);
  stream.Write("operations {get {key: 'running'}}");
  ASSERT_TRUE(RedisGets("running"));
  const double held = cistern_.Metrics().Sum("cistern_pending_bytes");
  stream.Write("operations: [{exists {key: 'a'}}, {exists {key: 'b'}}]");
  ASSERT_TRUE(WaitUntil([&] { return cistern_.Metrics().Sum("cistern_pending_bytes") > held; }));
  stream.Cancel();

  EXPECT_TRUE(Counts("exists", "CANCELLED", 2));
  relay_.Release(Relay::kReplies);
  EXPECT_TRUE(Counts("get", "CANCELLED"));
  EXPECT_TRUE(Ends("BatchStream", "Canceled"));
}

TEST_F(DepartureTest, AStreamThatGetsNoAnswerInTimeFails) {
  relay_.Hold(Relay::kReplies);
  auto scan = cistern_.Open(&CacheRpc::Scan, "", hurried_);
  auto subscription = cistern_.Open(&CacheRpc::Subscribe, "channels: 'news'", hurried_);
  auto loan = cistern_.Open(&CacheRpc::Borrow, hurried_);
  EXPECT_EQ(loan.Ask("args: 'PING'").code, grpc::DEADLINE_EXCEEDED);
  EXPECT_EQ(subscription.Read().code, grpc::DEADLINE_EXCEEDED);
  EXPECT_EQ(scan.Read().code, grpc::DEADLINE_EXCEEDED);
  EXPECT_TRUE(Reaches("grpc_server_handled_total", {{"grpc_code", "DeadlineExceeded"}}, 3));
  relay_.Release(Relay::kReplies);

  for (const char* operation : {"scan", "borrow", "subscribe"}) {
    EXPECT_TRUE(Counts(operation, "DEADLINE_EXCEEDED")) << operation;
  }
  EXPECT_TRUE(cistern_.WaitForLog("rpc=Scan cache=default client=anonymous outcome=DEADLINE_EX"));
}

TEST_F(DepartureTest, ToLeaveAStreamThatOwesNothingIsNoFailure) {
  ASSERT_THAT(cistern_.Open(&CacheRpc::Subscribe, "channels: 'news'").Read(),
              Replies("subscribed: true"));
  ASSERT_THAT(cistern_.Open(&CacheRpc::Borrow).Ask("args: 'PING'"), Succeeds());
  ASSERT_THAT(cistern_.Open(&CacheRpc::BatchStream).Ask("operations {get {key: 'a'}}"), Succeeds());
  ASSERT_TRUE(Reaches("grpc_server_handled_total", {{"grpc_code", "Canceled"}}, 3));

  EXPECT_TRUE(Counts("subscribe", "ok"));
  const Scrape metrics = cistern_.Metrics();
  EXPECT_EQ(metrics.Sum("cistern_operations_total"),
            metrics.Sum("cistern_operations_total", {{"outcome", "ok"}}));
}

}  // namespace
}  // namespace cistern::test
