// The tools of the cold paths, and what becomes of coroutines at shutdown.

#include "redis/io/coroutines.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <atomic>
#include <future>
#include <memory>
#include <numeric>
#include <vector>

#include "redis/client.h"
#include "tests/support/await.h"
#include "tests/support/redis_server.h"
#include "tests/support/wait.h"

namespace cistern::redis {
namespace {

Async<int> ReceiveNumber(Inbox<int> inbox) {
  const int number = co_await inbox.Receive();
  co_return number;
}

TEST(InboxTest, KeepsTheOrderOfValuesAndGivesThoseThatCameDespiteTheDeadline) {
  Loop loop;
  Inbox<int> inbox(loop);
  inbox.Sender()(1);
  inbox.Sender()(2);
  EXPECT_EQ(test::Await(loop, inbox.ReceiveUntil(Now())), 1);
  EXPECT_EQ(test::Await(loop, inbox.Receive()), 2);
  EXPECT_EQ(test::Await(loop, inbox.ReceiveUntil(Now() + std::chrono::milliseconds(1))),
            std::nullopt);
  loop.Stop();
}

TEST(InboxTest, ASenderThatOutlivesItDropsTheValue) {
  Loop loop;
  const auto send = Inbox<std::shared_ptr<int>>(loop).Sender();
  auto value = std::make_shared<int>();
  const std::weak_ptr<int> watched = value;
  send(std::move(value));
  EXPECT_TRUE(test::WaitUntil([&] { return watched.expired(); }));
}

Async<int> SendAndReturn(std::function<void(int)> send, int sent, int returned) {
  send(sent);
  co_return returned;
}

TEST(SideBySideTest, TheFirstMayWaitForTheLastAndStillComesFirst) {
  Loop loop;
  Inbox<int> inbox(loop);
  const auto send = inbox.Sender();
  std::vector<Async<int>> work;
  work.push_back(ReceiveNumber(std::move(inbox)));
  work.push_back(SendAndReturn(send, 1, 2));
  EXPECT_THAT(test::Await(loop, SideBySide(loop, std::move(work))), testing::ElementsAre(1, 2));
}

TEST(WorkersTest, ASubjectThatHangsFillsOnlyItsOwnQueue) {
  std::promise<void> release;
  std::vector<std::size_t> ran;
  std::atomic<std::size_t> ended = 0;
  std::atomic<bool> other_ran = false;
  Workers workers;
  EXPECT_TRUE(workers.Post("stuck", [released = release.get_future()] { released.wait(); }));
  std::vector<std::size_t> expected(Workers::kMaxTasksPerSubject - 1);
  std::iota(expected.begin(), expected.end(), 0);
  for (const std::size_t i : expected) {
    EXPECT_TRUE(workers.Post("stuck", [&, i] {
      ran.push_back(i);
      ++ended;
    }));
  }
  EXPECT_FALSE(workers.Post("stuck", [] {}));
  EXPECT_TRUE(workers.Post("other", [&] { other_ran = true; }));
  EXPECT_TRUE(test::WaitUntil([&] { return other_ran.load(); }));
  EXPECT_EQ(ended, 0);

  release.set_value();
  ASSERT_TRUE(test::WaitUntil([&] { return ended == expected.size(); }));
  EXPECT_EQ(ran, expected);
  EXPECT_TRUE(workers.Post("stuck", [] {}));
}

// Holds its own inbox's sender, as a frame that holds a connection does.
Async<void> WaitForEver(Loop& loop, std::shared_ptr<std::atomic<int>> stage) {
  Inbox<> inbox(loop);
  const std::function<void()> never_called = inbox.Notifier();
  ++*stage;
  co_await inbox.Receive();
  ADD_FAILURE() << "resumed";
}

TEST(CoroutineShutdownTest, SuspendedFramesAreDestroyedAndNotResumed) {
  const auto waiting = std::make_shared<std::atomic<int>>(0);
  {
    Runtime runtime(1, {});
    Spawn(runtime.main_loop(), WaitForEver(runtime.main_loop(), waiting));
    ASSERT_TRUE(test::WaitUntil([&] { return *waiting == 1; }));
  }
  EXPECT_EQ(waiting.use_count(), 1);
}

// Never answers, so that a connect is still waiting when the runtime ends.
class SilentResolver final : public Resolver {
 public:
  void Resolve(const std::string& /*host*/, Callback /*done*/) override {}
};

TEST(CoroutineShutdownTest, CallbacksThatHoldTheClientDoNotKeepItAlive) {
  std::weak_ptr<Client> watched_client;
  std::weak_ptr<Router> watched_router;
  {
    Runtime runtime(2, {}, std::make_unique<SilentResolver>());
    const auto client = std::make_shared<Client>(runtime, "test",
                                                 Deployment{.cluster = {{{{"silent.test", 6379}}}}},
                                                 Tuning{.connect_timeout = std::chrono::hours(1)});
    client->command_table().Refresh([client](const auto& /*table*/) {});
    client->monitor().Survey([client](const auto& /*reports*/) {});
    watched_client = client;
    watched_router = client->router();
  }
  EXPECT_TRUE(watched_client.expired());
  EXPECT_TRUE(watched_router.expired());
}

TEST(CoroutineShutdownTest, AClientThatGoesEndsItsLinkToTheSentinel) {
  const test::RedisServer primary;
  test::RedisServer sentinel(
      {.arguments = {"--sentinel"},
       .config = "sentinel monitor main 127.0.0.1 " + std::to_string(primary.port()) + " 2"});
  const auto links = [&] { return sentinel.Clients("cistern-aux:test:events").size(); };
  Runtime runtime(1, {});
  {
    const Client client(runtime, "test", {.sentinel = {{"main", {{"127.0.0.1", sentinel.port()}}}}},
                        {});
    ASSERT_TRUE(test::WaitUntil([&] { return links() == 1; }));
  }
  EXPECT_TRUE(test::WaitUntil([&] { return links() == 0; }));
}

}  // namespace
}  // namespace cistern::redis
