#include "cache/subscribe/switchboard.h"

#include <gtest/gtest.h>

#include <deque>
#include <list>
#include <random>

#include "cistern/v1/cache.pb.h"
#include "tests/support/reply_builder.h"

namespace cistern::test {
namespace {

// Steps a switchboard, its subscribers and the two directions of its connection in a random order.
class SwitchboardSimulation {
 public:
  explicit SwitchboardSimulation(unsigned seed) : random_(seed) { switchboard_.OnConnected(); }

  void Step() {
    const auto dice = random_() % 100;
    if (dice < 8) return Join();
    if (dice < 14) return Leave();
    if (dice < 15) return Reconnect();
    if (dice < 40) return Publish();
    if (dice < 60) return RunCommand();
    DeliverPush();
  }

  void ExpectAllDeliveredAndNothingLeft() {
    while (!commands_.empty()) RunCommand();
    while (!pushes_.empty()) DeliverPush();
    for (const Reader& reader : readers_) {
      EXPECT_TRUE(reader.started);
      EXPECT_TRUE(reader.owed.empty());
    }
    while (!readers_.empty()) Leave();
    while (!commands_.empty()) RunCommand();
    while (!pushes_.empty()) DeliverPush();
    EXPECT_TRUE(subscribed_.empty());
    EXPECT_EQ(budget_.used(), 0U);
    EXPECT_GT(delivered_, 20);
  }

 private:
  struct Reader {
    cache::Subscriber subscriber;
    bool started = false;
    std::set<int> owed;  // Published since its last `subscribed` or `gap`, and not yet read.
    int last = 0;
  };

  std::string AnyChannel() { return std::to_string(random_() % 4); }

  void Join() {
    const std::set<cache::Topic> topics = {{false, AnyChannel()}, {false, AnyChannel()}};
    readers_.push_back({{topics, 1 << 20, cache::Mailbox([] {})}});
    switchboard_.Add(readers_.back().subscriber);
    Read(readers_.back());
  }

  void Leave() {
    if (readers_.empty()) return;
    const auto leaving = std::next(readers_.begin(), static_cast<int>(random_() % readers_.size()));
    switchboard_.Remove(leaving->subscriber);
    readers_.erase(leaving);
  }

  void Reconnect() {
    switchboard_.OnLost();
    commands_.clear();
    pushes_.clear();
    subscribed_.clear();
    switchboard_.OnConnected();
  }

  void Publish() {
    const std::string channel = AnyChannel();
    const std::string number = std::to_string(++published_);
    for (Reader& reader : readers_) {
      if (reader.started && reader.subscriber.topics.contains({false, channel})) {
        reader.owed.insert(published_);
      }
    }
    if (subscribed_.contains(channel)) {
      pushes_.push_back(Literal{"message", channel.c_str(), number.c_str()});
    }
  }

  void RunCommand() {
    if (commands_.empty()) return;
    const std::vector<std::string> command = commands_.front();
    commands_.pop_front();
    const bool joins = command[0] == "SUBSCRIBE";
    EXPECT_TRUE(joins ? subscribed_.insert(command[1]).second : subscribed_.erase(command[1]) == 1);
    pushes_.push_back(Literal{joins ? "subscribe" : "unsubscribe", command[1].c_str(), 1});
  }

  void DeliverPush() {
    if (pushes_.empty()) return;
    EXPECT_TRUE(switchboard_.OnPush(pushes_.front(), {}).ok());
    pushes_.pop_front();
    for (Reader& reader : readers_) Read(reader);
  }

  void Read(Reader& reader) {
    const auto notices = switchboard_.Take(reader.subscriber, 1 << 20, {});
    for (const cache::NoticePtr& notice : notices.value()) {
      v1::SubscribeResponse response;
      ASSERT_TRUE(response.ParseFromString(*notice));
      ASSERT_NE(std::exchange(reader.started, true), response.subscribed());
      if (response.gap()) reader.owed.clear();
      if (response.gap() || response.subscribed()) continue;
      const int number = std::stoi(response.payload());
      ASSERT_TRUE(reader.subscriber.topics.contains({false, response.channel()}));
      ASSERT_LT(std::exchange(reader.last, number), number);
      reader.owed.erase(number);
      ASSERT_TRUE(reader.owed.empty() || *reader.owed.begin() > number) << "a loss with no gap";
      ++delivered_;
    }
  }

  std::mt19937 random_;
  std::deque<std::vector<std::string>> commands_;  // On their way to Redis.
  std::deque<redis::Reply> pushes_;                // On their way back.
  std::set<std::string> subscribed_;               // As Redis has it.
  std::list<Reader> readers_;
  int published_ = 0;
  int delivered_ = 0;
  Account budget_{1 << 20};
  cache::Switchboard switchboard_{budget_, "cache test",
                                  [this](auto command) { commands_.push_back(command); }};
};

TEST(SwitchboardTest, EveryMessageArrivesInOrderOrIsCoveredByAGap) {
  for (unsigned seed = 0; seed < 50 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    SwitchboardSimulation simulation(seed);
    for (int step = 0; step < 1000; ++step) simulation.Step();
    simulation.ExpectAllDeliveredAndNothingLeft();
  }
}

}  // namespace
}  // namespace cistern::test
