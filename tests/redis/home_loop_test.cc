#include <gtest/gtest.h>

#include <future>
#include <memory>
#include <set>
#include <thread>

#include "redis/client.h"
#include "tests/support/redis_server.h"
#include "tests/support/wait.h"

namespace cistern::redis {
namespace {

class HomeLoopTest : public testing::Test {
 protected:
  static constexpr int kLoops = 4;

  // Submits a command on the calling thread, and notes the loop that reads its reply.
  void Ping(const std::shared_ptr<std::promise<Loop*>>& answered_on) {
    const auto batch = std::make_shared<CommandBatch>(std::make_shared<CallContext>());
    batch->Add(Nature::kRead, "a", {"GET", "a"});
    node_->Submit(Exchange::Whole(batch, [batch, answered_on] {
      answered_on->set_value(batch->commands[0].status.ok() ? Loop::Current() : nullptr);
    }));
  }
  Loop* PingFrom(Loop& loop) {
    const auto answered_on = std::make_shared<std::promise<Loop*>>();
    auto answer = answered_on->get_future();
    loop.Post([this, answered_on] { Ping(answered_on); });
    return answer.get();
  }

  test::RedisServer redis_;
  const Address address_{.host = "127.0.0.1", .port = redis_.port()};
  Runtime runtime_{kLoops, {}};
  Client client_{runtime_,
                 "default",
                 {.address = address_},
                 {.connect_timeout = test::kPatience, .command_timeout = test::kPatience}};
  const std::shared_ptr<Node> node_ = client_.router()->NodeAt(address_, /*may_add=*/true);
};

TEST_F(HomeLoopTest, EachLoopComesToReadTheRepliesToItsOwnCommands) {
  for (int i = 0; i < kLoops; ++i) {
    Loop& loop = runtime_.loop(i);
    ASSERT_TRUE(test::WaitUntil([&] { return PingFrom(loop) == &loop; })) << i;
  }
  for (const int i : {2, 0, 3, 3, 1, 0}) EXPECT_EQ(PingFrom(runtime_.loop(i)), &runtime_.loop(i));
  EXPECT_EQ(redis_.Clients("cistern:default:shared").size(), kLoops);
}

TEST_F(HomeLoopTest, OtherThreadsGetTheLoopsInTurnWhateverElseRuns) {
  std::set<Loop*> homes;
  for (int i = 0; i < kLoops; ++i) {
    std::thread([&] {
      homes.insert(&runtime_.HomeLoop());
      homes.insert(&runtime_.HomeLoop());
    }).join();
    std::thread([] { ThreadSlot(); }).join();
    EXPECT_NE(PingFrom(runtime_.NextLoop()), nullptr);
  }
  EXPECT_EQ(homes.size(), kLoops);
}

}  // namespace
}  // namespace cistern::redis
