#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <list>
#include <map>
#include <memory>
#include <random>
#include <string>
#include <thread>
#include <vector>

#include "cache/near/policy_names.h"
#include "tests/near/test_store.h"

namespace cistern::cache {
namespace {

class StorePropertyTest : public ::testing::TestWithParam<std::string_view> {
 protected:
  NearCacheSettings Settings() const {
    return {.max_bytes = 8000, .max_entries = 24, .policy = std::string(GetParam())};
  }
};

// Plays Redis, with replies that arrive late and out of order.
TEST_P(StorePropertyTest, NeverServesAStaleValueNorPassesALimit) {
  struct Truth {
    std::string value;
    TimePoint expiry = kNever;
  };
  struct Read {
    std::unique_ptr<Store::Placeholder> placeholder;
    std::string value;
    Duration ttl;
  };
  TestStore store(Settings());
  std::map<std::string, Truth> redis;
  std::vector<Read> reads;
  std::mt19937 random(7);

  for (int step = 0; step < 30000; ++step) {
    const std::string key = std::to_string(random() % (1 + random() % 80));
    Truth& truth = redis[key];
    if (store.now >= truth.expiry) truth = {};
    const auto action = random() % 100;
    if (action < 55) {
      if (const std::string held = store.Get(key); held != "(unknown)") {
        ASSERT_EQ(held, truth.value) << "step " << step;
      } else if (auto read = store.Reserve(key, store.now, [](const Reading*) {});
                 !read.following) {
        reads.push_back({std::move(read.placeholder), truth.value,
                         truth.expiry == kNever ? kOff : truth.expiry - store.now});
      }
    } else if (action < 90 && !reads.empty()) {
      std::swap(reads[random() % reads.size()], reads.back());
      const Read& read = reads.back();
      read.placeholder->Fill({.found = true, .value = read.value, .ttl = read.ttl}, store.now);
      reads.pop_back();
    } else if (action < 96) {
      truth = {std::to_string(step) + std::string(random() % 600, 'x'),
               step % 2 == 0 ? kNever : store.now + std::chrono::seconds(random() % 200)};
      store.Erase(key, Removal::kInvalidated);
    } else {
      store.now += std::chrono::seconds(1);
      if (action == 99) store.Sweep(store.now, [] { return true; });
    }
    ASSERT_LE(store.Stats().bytes, Settings().max_bytes);
    ASSERT_LE(store.Stats().entries, Settings().max_entries);
  }

  EXPECT_GT(store.Stats().hits, 1000);
  store.Clear(Removal::kCleared);
  EXPECT_EQ(store.Stats().bytes, 0);
  EXPECT_EQ(store.Stats().entries, 0);
}

TEST_P(StorePropertyTest, ThreadsSeeEveryFinishedWrite) {
  Store store(Settings());
  std::array<std::atomic<int>, 32> redis{};
  const auto run = [&](unsigned seed) {
    std::mt19937 random(seed);
    for (int step = 0; step < 5000; ++step) {
      const std::size_t index = random() % redis.size();
      const std::string key = std::to_string(index);
      const std::uint64_t write = store.BeginWrite(key);
      const int written = ++redis[index];
      store.EndWrite(write);

      const auto check = [written](const Reading* reading) {
        EXPECT_GE(std::stoi(std::string(reading->value)), written);
      };
      std::string value;
      if (store.Find(key, {}, value) == Store::Lookup::kValue) {
        EXPECT_GE(std::stoi(value), written);
      } else if (const auto read = store.Reserve(key, {}, check); read.placeholder != nullptr) {
        value = std::to_string(redis[index]);
        read.placeholder->Fill({.found = true, .value = value, .ttl = std::chrono::hours(1)}, {});
      }
    }
  };
  std::vector<std::jthread> threads;
  threads.reserve(4);
  for (unsigned seed = 0; seed < 4; ++seed) threads.emplace_back(run, seed);
}

INSTANTIATE_TEST_SUITE_P(EveryPolicy, StorePropertyTest, ::testing::ValuesIn(kPolicyNames),
                         [](const auto& info) {
                           std::string name(info.param);
                           std::ranges::replace(name, '-', '_');
                           return name;
                         });

TEST(LruPropertyTest, MatchesAPlainList) {
  constexpr std::size_t kEntries = 20;
  TestStore store("allkeys-lru", kEntries);
  std::list<std::string> model;
  std::mt19937 random(11);
  for (int step = 0; step < 20000; ++step) {
    const std::string key = std::to_string(random() % 50);
    const bool held = model.remove(key) == 1;
    ASSERT_EQ(store.Has(key), held) << "step " << step;
    if (!held) store.Put(key);
    model.push_front(key);
    if (model.size() > kEntries) model.pop_back();
  }
}

}  // namespace
}  // namespace cistern::cache
