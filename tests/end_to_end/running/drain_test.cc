#include <grpcpp/create_channel.h>
#include <gtest/gtest.h>

#include <csignal>
#include <optional>
#include <string>

#include "tests/end_to_end/running/steady_load.h"
#include "tests/support/http.h"
#include "tests/support/service/fixtures.h"
#include "tests/support/service/standard_services.h"

namespace cistern::test {
namespace {

std::uint16_t PortOf(const CisternProcess& cistern) {
  return std::stoi(cistern.address().substr(cistern.address().rfind(':') + 1));
}

bool HasServed(const CisternProcess& cistern) {
  return cistern.Metrics().Sum("cistern_operations_total") > 0;
}

// The relay stands for a TCP balancer, which sends new connections to the newest replica.
class ReplicasTest : public testing::Test {
 protected:
  std::string Yaml(const std::string& keys) const {
    return OneCache(redis_.url(), kLongTimeouts, keys);
  }

  RedisServer redis_;
};

TEST_F(ReplicasTest, ARollingRestartUnderLoadFailsNoCall) {
  auto serving = std::make_unique<CisternProcess>(Yaml("io_threads: 4"));
  Relay balancer(PortOf(*serving));
  // So that calls are always on their way when GOAWAY is sent.
  balancer.Delay(Relay::kRequests, std::chrono::milliseconds(2));
  const Client client(balancer.address(), serving->admin_address());
  SteadyLoad load([&] { return client.Call(&CacheRpc::Increment, "key: 'n'"); });
  for (int i = 0; i < 4; ++i) {
    load.AwaitProgress();
    auto next = std::make_unique<CisternProcess>(Yaml("io_threads: 4"));
    balancer.Retarget(PortOf(*next));
    EXPECT_EQ(serving->Stop(), 0);
    serving = std::move(next);
  }
  load.AwaitProgress();
  const std::int64_t calls = load.Stop();
  EXPECT_EQ(redis_.Command("GET", "n"), std::to_string(calls));
}

TEST_F(ReplicasTest, ARoundRobinCallerLosesOneOfTwoUnharmed) {
  CisternProcess leaving(Yaml(""));
  const CisternProcess staying(Yaml(""));
  grpc::ChannelArguments arguments;
  arguments.SetLoadBalancingPolicyName("round_robin");
  const auto stub = v1::CacheService::NewStub(
      grpc::CreateCustomChannel("ipv4:" + leaving.address() + "," + staying.address(),
                                grpc::InsecureChannelCredentials(), arguments));
  const SteadyLoad load([&] {
    grpc::ClientContext context;
    v1::IncrementResponse response;
    const Proto<v1::IncrementRequest> request = "key: 'n'";
    return StatusOf(stub->Increment(&context, request.message, &response), context);
  });
  ASSERT_TRUE(WaitUntil([&] { return HasServed(leaving) && HasServed(staying); }));
  EXPECT_EQ(leaving.Stop(), 0);
  load.AwaitProgress();
}

TEST_F(ReplicasTest, ANewReplicaGetsTrafficAndOpenStreamsStay) {
  const CisternProcess first(Yaml("max_connection_age: 500ms"));
  const CisternProcess added(Yaml(""));
  Relay balancer(PortOf(first));
  const Client client(balancer.address(), first.admin_address());
  auto borrowed = client.Open(&CacheRpc::Borrow);
  EXPECT_THAT(borrowed.Ask("args: 'PING'"), Succeeds());
  const SteadyLoad load([&] { return client.Set("a", "1"); });
  balancer.Retarget(PortOf(added));
  EXPECT_TRUE(WaitUntil([&] { return HasServed(added); }));
  EXPECT_THAT(borrowed.Ask("args: 'PING'"), Succeeds());
}

TEST_F(ReplicasTest, ServesThroughTheDelayWhileNotReady) {
  CisternProcess cistern(Yaml("drain: {delay: 1h}"));
  cistern.Signal(SIGTERM);
  ASSERT_TRUE(
      WaitUntil([&] { return HttpGet(cistern.metrics_address(), "/readyz").status == 503; }));
  EXPECT_EQ(HttpGet(cistern.metrics_address(), "/livez").status, 200);
  EXPECT_EQ(CheckHealth(cistern.channel()), "NOT_SERVING");
  EXPECT_THAT(cistern.NewClient().Set("a", "1"), Succeeds());
  EXPECT_EQ(cistern.Stop(), 0) << "a second signal ends the wait";
}

TEST_F(ReplicasTest, GivesUpOnAFrozenRedisAtTheTimeout) {
  CisternProcess cistern(Yaml("drain: {timeout: 200ms}"));
  ASSERT_THAT(cistern.Set("a", "1"), Succeeds());
  redis_.Freeze();
  auto write = InBackground([&] { return cistern.Set("a", "2"); });
  ASSERT_TRUE(
      WaitUntil([&] { return cistern.Metrics().Sum("cistern_pipeline_pending_commands") > 0; }));
  EXPECT_EQ(cistern.Stop(), 0);
  EXPECT_THAT(write.get(), FailsWith("OUTCOME_UNKNOWN"));
}

TEST_F(ReplicasTest, KeepalivePingsAreAccepted) {
  const CisternProcess cistern(Yaml(""));
  const Relay relay(PortOf(cistern));
  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, 100);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  const auto channel =
      grpc::CreateCustomChannel(relay.address(), grpc::InsecureChannelCredentials(), arguments);
  ASSERT_EQ(CheckHealth(channel), "SERVING");
  // By default gRPC hangs up at the third ping, and a caller sends at most one a second.
  EXPECT_FALSE(channel->WaitForStateChange(
      GRPC_CHANNEL_READY, std::chrono::system_clock::now() + std::chrono::seconds(5)));
}

using DrainTest = RelayedFixture;

TEST_F(DrainTest, AnswersAcceptedBatchesThenEndsTheStream) {
  auto stream = cistern_.Open(&CacheRpc::BatchStream);
  const std::string increment = "operations {increment {key: 'n'}}";
  ASSERT_THAT(stream.Ask(increment), Succeeds());
  relay_.Hold(Relay::kReplies);
  for (int i = 0; i < 3; ++i) ASSERT_TRUE(stream.Write(increment));
  auto idle = cistern_.Open(&CacheRpc::BatchStream);
  ASSERT_TRUE(WaitUntil([&] {
    return cistern_.Metrics().Sum("grpc_server_started_total", {{"grpc_method", "BatchStream"}}) ==
           2;
  }));

  cistern_.Signal(SIGTERM);
  EXPECT_THAT(idle.Read(), FailsWith("SHUTTING_DOWN"));
  relay_.Release(Relay::kReplies);
  for (int n = 2; n <= 4; ++n) {
    EXPECT_THAT(stream.Read(), Replies("results {increment {value: " + std::to_string(n) + "}}"));
  }
  EXPECT_THAT(stream.Read(), FailsWith("SHUTTING_DOWN"));
  EXPECT_EQ(cistern_.Wait(), 0);
}

TEST_F(DrainTest, EndsBorrowStreamsAndBlockedCommands) {
  auto idle = cistern_.Open(&CacheRpc::Borrow);
  ASSERT_THAT(idle.Ask(""), Succeeds());
  auto blocked = cistern_.Open(&CacheRpc::Borrow);
  ASSERT_TRUE(blocked.Write("args: ['BLPOP', 'queue', '0']"));
  auto pop = InBackground([&] { return cistern_.Execute({"BLPOP", "queue", "0"}); });
  ASSERT_TRUE(WaitUntil([&] { return redis_.Info("blocked_clients") == "2"; }));

  EXPECT_EQ(cistern_.Stop(), 0);
  EXPECT_THAT(cistern_.log(), Not(HasSubstr("cutting off")));
  EXPECT_THAT(idle.Read(), FailsWith("SHUTTING_DOWN"));
  EXPECT_THAT(blocked.Read(), FailsWith("SHUTTING_DOWN"));
  EXPECT_THAT(pop.get(), FailsWith("SHUTTING_DOWN"));
}

}  // namespace
}  // namespace cistern::test
