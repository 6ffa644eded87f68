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
    std::unique_ptr<Store::PendingFill> fill;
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
      } else if (auto read = store.BeginFill(key, store.now, [](const Reading*) {});
                 !read.following) {
        reads.push_back({std::move(read.fill), truth.value,
                         truth.expiry == kNever ? kOff : truth.expiry - store.now});
      }
    } else if (action < 90 && !reads.empty()) {
      std::swap(reads[random() % reads.size()], reads.back());
      const Read& read = reads.back();
      read.fill->Fill({.found = true, .value = read.value, .ttl = read.ttl}, store.now);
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
      if (store.Find(key, {}, [&](std::string_view kept) { value = kept; }) ==
          Store::Lookup::kValue) {
        EXPECT_GE(std::stoi(value), written);
      } else if (const auto read = store.BeginFill(key, {}, check); read.fill != nullptr) {
        value = std::to_string(redis[index]);
        read.fill->Fill({.found = true, .value = value, .ttl = std::chrono::hours(1)}, {});
      }
    }
  };
  std::vector<std::jthread> threads;
  threads.reserve(4);
  for (unsigned seed = 0; seed < 4; ++seed) threads.emplace_back(run, seed);
}

// Find is the reference. The large store has several shards, and the small one evicts.
TEST_P(StorePropertyTest, FindSmallActsAsFindOnEachKeyInTurn) {
  constexpr std::size_t kLargest = 8;
  for (const NearCacheSettings& settings :
       {Settings(), NearCacheSettings{.max_bytes = 64 << 20, .policy = std::string(GetParam())}}) {
    TestStore together(settings);
    TestStore in_turn(settings);
    std::mt19937 random(3);
    for (int round = 0; round < 200; ++round) {
      std::vector<std::string> keys(random() % (2 * Store::kKeysAtOnce));
      for (std::string& key : keys) key = std::to_string(random() % 60);
      std::vector<std::string> found(keys.size(), "(unknown)");
      together.FindSmall(std::vector<std::string_view>(keys.begin(), keys.end()), kLargest,
                         together.now,
                         [&](std::size_t i, const Entry& entry) { found[i] = entry.value(); });
      for (std::size_t i = 0; i < keys.size(); ++i) ASSERT_EQ(found[i], in_turn.Get(keys[i]));

      const std::string key = std::to_string(random() % 60);
      const auto ttl = std::chrono::milliseconds(1000 * (1 + random() % 100) + round + 1);
      for (TestStore* store : {&together, &in_turn}) {
        store->Erase(key, Removal::kInvalidated);
        store->Put(key, std::to_string(round), ttl);
        store->now += std::chrono::seconds(1);
      }
    }
    EXPECT_EQ(together.Stats().hits, in_turn.Stats().hits);
    EXPECT_GT(together.Stats().hits, 1000);
    EXPECT_EQ(together.Stats().misses, 0);
  }
}

INSTANTIATE_TEST_SUITE_P(EveryPolicy, StorePropertyTest, ::testing::ValuesIn(kPolicyNames),
                         [](const auto& info) {
                           std::string name(info.param);
                           std::ranges::replace(name, '-', '_');
                           return name;
                         });

TEST(FindSmallTest, LeavesALargerValueUncounted) {
  TestStore store;
  store.Put("fits", "12");
  store.Put("larger", "123");
  std::vector<std::size_t> found;
  store.FindSmall(std::array<std::string_view, 2>{"larger", "fits"}, 2, store.now,
                  [&](std::size_t index, const Entry&) { found.push_back(index); });
  EXPECT_EQ(found, std::vector<std::size_t>{1});
  EXPECT_EQ(store.Stats().hits, 1);
}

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
