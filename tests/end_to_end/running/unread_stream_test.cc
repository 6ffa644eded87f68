// Calls whose caller has stopped reading.

#include <gtest/gtest.h>

#include <csignal>
#include <string>

#include "tests/end_to_end/running/flood.h"
#include "tests/support/service/fixtures.h"

namespace cistern::test {
namespace {

// A drain that waited for the caller would outlast the test.
class UnreadStreamTest : public testing::Test {
 protected:
  // Publishes more than gRPC and the kernel will hold, until the subscriber is cut off.
  void PublishUntilCutOff() {
    const Labels cut_off = {{"operation", "subscribe"}, {"outcome", "OVERLOADED"}};
    ASSERT_TRUE(WaitUntil([&] {
      for (int i = 0; i < 4; ++i) redis_.Command("PUBLISH", "a", std::string(200'000, 'x'));
      return cistern_.Metrics().Has("cistern_operations_total", cut_off);
    }));
  }

  void ExpectAPromptExit() {
    EXPECT_EQ(cistern_.Stop(), 0);
    EXPECT_THAT(cistern_.log(), Not(HasSubstr("cutting off")));
  }

  const CallOptions lasting_{.deadline = 4 * kPatience};
  RedisServer redis_;
  CisternProcess cistern_{OneCache(redis_.url(), kLongTimeouts,
                                   "drain: {timeout: 1h}\nlimits: {max_message_size: 1MiB}")};
};

TEST_F(UnreadStreamTest, ASubscriberDoesNotHoldUpTheExit) {
  auto stream = cistern_.Open(&CacheRpc::Subscribe, "channels: 'a'", lasting_);
  ASSERT_THAT(stream.Read(), Succeeds());
  PublishUntilCutOff();
  ExpectAPromptExit();
}

TEST_F(UnreadStreamTest, ABatchStreamDoesNotHoldUpTheExit) {
  redis_.Command("SETRANGE", "large", 900'000, "x");
  auto stream = cistern_.Open(&CacheRpc::BatchStream, lasting_);
  for (int i = 0; i < 100; ++i) ASSERT_TRUE(stream.Write("operations {get {key: 'large'}}"));
  ExpectAPromptExit();
  EXPECT_FALSE(stream.Finish().ok());
}

TEST_F(UnreadStreamTest, AnUnreadUnaryResponseDoesNotHoldUpTheExit) {
  redis_.Command("SETRANGE", "large", 900'000, "x");
  const std::string get = Proto<v1::GetRequest>("key: 'large'").message.SerializeAsString();
  const StreamFlood callers(cistern_, "cistern.v1.CacheService/Get", 100,
                            {.request = get, .times = 1, .closes = true, .reads = false});
  ASSERT_TRUE(WaitUntil([&] { return cistern_.Metrics().Sum("cistern_operations_total") == 100; }));
  ExpectAPromptExit();
}

// gRPC cannot even cancel a stream on a connection that takes no bytes.
TEST_F(UnreadStreamTest, AFrozenCallerDoesNotHoldUpTheExit) {
  Process caller = cistern_.StartCtl({"subscribe", "a"});
  ASSERT_TRUE(WaitUntil([&] { return redis_.Command("PUBLISH", "a", "x") == 1; }));
  caller.Signal(SIGSTOP);
  PublishUntilCutOff();
  ExpectAPromptExit();
}

TEST_F(UnreadStreamTest, AStreamThatHasFailedIsLetGo) {
  const Client caller = cistern_.NewClient({.grows_window = false});
  auto stream = caller.Open(&CacheRpc::Subscribe, "channels: 'a'", lasting_);
  ASSERT_THAT(stream.Read(), Succeeds());
  PublishUntilCutOff();
  EXPECT_THAT(caller.Get("a"), Misses());  // The connection is alive: only the stream is stuck.
  EXPECT_TRUE(
      WaitUntil([&] { return cistern_.Metrics().Sum("cistern_replica_pending_bytes") == 0; }));
  EXPECT_EQ(stream.Finish().code, grpc::CANCELLED);
}

}  // namespace
}  // namespace cistern::test
