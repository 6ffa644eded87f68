#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <random>
#include <string>
#include <thread>
#include <vector>

#include "tests/end_to_end/near_cache/probes.h"
#include "tests/support/redis_server.h"
#include "tests/support/relay.h"
#include "tests/support/service/cistern_process.h"

namespace cistern::test {
namespace {

// Two Cisterns and a direct writer share some counters, while the network misbehaves.
class NearCacheFaultTest : public testing::Test {
 protected:
  static constexpr int kKeys = 24;

  struct Replica {
    explicit Replica(const RedisServer& redis) : relay(redis.port()) {}

    Relay relay;
    CisternProcess cistern{
        OneCache(relay.url(), "near_cache: {max_ttl: -1}\ncommand_timeout: 1s", "io_threads: 2")};
  };

  static std::string KeyOf(std::mt19937& random) { return std::to_string(random() % kKeys); }

  // Calls may fail, but one that follows a finished write must see it.
  void ReadAndWrite(const Client& cistern, unsigned seed, const std::stop_token& stop) {
    for (std::mt19937 random(seed); !stop.stop_requested(); ++calls_) {
      const std::string key = KeyOf(random);
      std::int64_t written = 0;
      if (random() % 16 == 0) {
        written = cistern.Call(&CacheRpc::Increment, "key: '" + key + "'").response.value();
      }
      if (const auto read = cistern.Get(key); read.ok()) {
        EXPECT_GE(std::stoll("0" + read.response.value()), written);
      }
    }
  }

  void Disturb(int round, Relay& relay) {
    switch (round % 6) {
      case 0:
        return relay.Delay(Relay::kReplies, std::chrono::milliseconds(10));
      case 1:
        return relay.Cut("TRACKING");
      case 2:
        return relay.BlackHole("TRACKING");
      case 3:
        return relay.Cut();
      case 4:
        return relay.CutAfter(Relay::kReplies, 200);
      default:
        redis_.Command("CLIENT", "KILL", "TYPE", "pubsub");
    }
  }

  RedisServer redis_;
  std::array<Replica, 2> replicas_{Replica(redis_), Replica(redis_)};
  std::atomic<int> calls_ = 0;
};

TEST_F(NearCacheFaultTest, NoStaleValueRemainsOnceWritesStop) {
  std::mt19937 random(5);
  for (int round = 0; round < 12; ++round) {
    Relay& relay = replicas_[round / 6].relay;
    {
      std::vector<std::jthread> callers;
      callers.reserve(6);
      for (int i = 0; i < 6; ++i) {
        callers.emplace_back([this, i, seed = random()](const std::stop_token& stop) {
          ReadAndWrite(replicas_[i % 2].cistern, seed, stop);
        });
      }
      for (int write = 0; write < 40; ++write) {
        if (write == 20) Disturb(round, relay);
        redis_.Command("INCR", KeyOf(random));
        const int calls = calls_;
        ASSERT_TRUE(WaitUntil([&] { return calls_ > calls + 4; }));
      }
    }
    relay.Delay(Relay::kReplies, {});

    for (int number = 0; number < kKeys; ++number) {
      const std::string key = std::to_string(number);
      const auto is_current = testing::Truly([&](const Outcome<v1::GetResponse>& read) {
        return read.ok() && read.response.value() == redis_.Command("GET", key).text;
      });
      for (const Replica& replica : replicas_) {
        ASSERT_TRUE(WaitForNearHit(replica.cistern, key, is_current))
            << "round " << round << ", key " << key;
      }
    }
  }
}

}  // namespace
}  // namespace cistern::test
