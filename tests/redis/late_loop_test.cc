#include <gtest/gtest.h>

#include <future>
#include <memory>
#include <utility>

#include "base/errors.h"
#include "redis/client.h"
#include "tests/support/certificates.h"
#include "tests/support/redis_server.h"
#include "tests/support/relay.h"
#include "tests/support/wait.h"

namespace cistern::redis {
namespace {

// Holds `loop` still, as a busy machine would, until the returned promise is set or destroyed.
std::promise<void> Pause(Loop& loop) {
  std::promise<void> paused;
  std::promise<void> resume;
  const std::future<void> has_paused = paused.get_future();
  loop.Post([paused = std::move(paused), resumed = resume.get_future()]() mutable {
    paused.set_value();
    resumed.wait();
  });
  has_paused.wait();
  return resume;
}

std::future<absl::Status> StartIncrement(Client& client) {
  const auto batch = std::make_shared<CommandBatch>(std::make_shared<CallContext>());
  batch->Add(Nature::kWrite, "n", {"INCR", "n"});
  std::promise<absl::Status> promise;
  std::future<absl::Status> outcome = promise.get_future();
  client.Run(batch, [batch, promise = std::move(promise)]() mutable {
    promise.set_value(batch->commands[0].status);
  });
  return outcome;
}

void ExpectAWriteToAvoidAClosedConnection(test::RedisServer& redis, const Deployment& deployment) {
  Runtime runtime(1, {});
  Client client(runtime, "test", deployment,
                {.connect_timeout = test::kPatience, .command_timeout = test::kPatience});
  ASSERT_EQ(StartIncrement(client).get(), absl::OkStatus());

  std::promise<void> resume = Pause(runtime.main_loop());
  redis.Command("CONFIG", "SET", "timeout", 1);
  ASSERT_TRUE(test::WaitUntil([&] { return redis.Clients("cistern:test:shared").empty(); }));
  redis.Command("CONFIG", "SET", "timeout", 0);
  std::future<absl::Status> second = StartIncrement(client);
  resume.set_value();

  EXPECT_EQ(second.get(), absl::OkStatus());
  EXPECT_EQ(redis.Command("GET", "n"), "2");
}

TEST(LateLoopTest, AWriteAvoidsAConnectionThatRedisClosedWhileItWasIdle) {
  test::RedisServer redis;
  ExpectAWriteToAvoidAClosedConnection(redis, {.address = {"127.0.0.1", redis.port()}});
}

TEST(LateLoopTest, AWriteAvoidsATlsConnectionThatRedisClosedWhileItWasIdle) {
  const test::TestCertificates certificates;
  test::RedisServer redis({.tls = &certificates});
  Deployment deployment{.address = {"127.0.0.1", redis.port()}};
  deployment.tls = {.ca_file = certificates.ca_file(), .server_name = "localhost"};
  ExpectAWriteToAvoidAClosedConnection(redis, deployment);
}

TEST(LateLoopTest, AConnectionThatClosesRightAfterItsHandshakeIsUnreachable) {
  test::RedisServer redis;
  test::Relay relay(redis.port());
  relay.Hold(test::Relay::kReplies);
  Runtime runtime(1, {});
  const Client client(runtime, "test", {.address = {"127.0.0.1", relay.port()}},
                      {.connect_timeout = test::kPatience, .command_timeout = test::kPatience});
  std::promise<absl::Status> promise;
  std::future<absl::Status> borrowed = promise.get_future();
  client.router()->Nodes().at(0)->BorrowListener(
      [promise = std::move(promise)](const auto& made) mutable {
        promise.set_value(made.status());
      });
  for (const char* name : {"cistern:test:listener", "cistern-aux:test:info"}) {
    ASSERT_TRUE(test::WaitUntil([&] { return !redis.Clients(name).empty(); }));
  }

  // The loop finds the handshake's replies and the end of the stream together.
  std::promise<void> resume = Pause(runtime.main_loop());
  relay.Release(test::Relay::kReplies);
  redis.Command("CLIENT", "KILL", "TYPE", "normal");
  EXPECT_TRUE(test::WaitUntil([&] { return relay.open_count() == 0; }));
  resume.set_value();

  const absl::Status failure = borrowed.get();
  ASSERT_FALSE(failure.ok());
  EXPECT_EQ(ReasonOf(failure), Reason::kRedisUnreachable) << failure;
}

}  // namespace
}  // namespace cistern::redis
