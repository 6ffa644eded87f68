#include <gtest/gtest.h>

#include <future>
#include <utility>

#include "base/errors.h"
#include "redis/client.h"
#include "tests/support/redis_server.h"
#include "tests/support/relay.h"
#include "tests/support/wait.h"

namespace cistern::redis {
namespace {

TEST(LostAtLoginTest, AConnectionThatClosesRightAfterItsHandshakeIsUnreachable) {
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
  std::promise<void> paused;
  std::promise<void> resume;
  std::future<void> has_paused = paused.get_future();
  runtime.main_loop().Post([paused = std::move(paused), resumed = resume.get_future()]() mutable {
    paused.set_value();
    resumed.wait();
  });
  has_paused.wait();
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
