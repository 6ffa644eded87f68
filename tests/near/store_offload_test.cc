// What a store leaves to a worker, and what holds until the worker has done it.

#include <gtest/gtest.h>

#include <array>
#include <atomic>
#include <functional>
#include <future>
#include <optional>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "tests/near/test_store.h"

namespace cistern::cache {
namespace {

bool EndsInSeven(std::string_view key) { return key.ends_with('7'); }

class StoreOffloadTest : public testing::Test {
 protected:
  static constexpr int kKeys = 5000;

  void Open(const NearCacheSettings& settings) {
    store_.emplace(settings, [this](auto task) { tasks_.push_back(std::move(task)); });
  }
  void PutAll(std::string_view value = "v") {
    for (int key = 0; key < kKeys; ++key) store_->Put(std::to_string(key), value);
  }
  void RunTasks() {
    for (const auto& task : std::exchange(tasks_, {})) task();
  }

  std::vector<std::function<void()>> tasks_;
  std::optional<TestStore> store_;
};

TEST_F(StoreOffloadTest, ClearedEntriesAreGoneAtOnceAndCountAgainstTheLimitUntilFreed) {
  Open({.max_bytes = 4 << 20});
  const std::string value(1000, 'x');
  PutAll(value);
  const std::size_t held = store_->Stats().entries;
  ASSERT_LT(held, kKeys);

  EXPECT_EQ(store_->Clear(Removal::kFlushed), held);
  EXPECT_EQ(store_->Stats().removed(Removal::kFlushed), held);
  EXPECT_EQ(store_->Stats().bytes, 0);
  EXPECT_FALSE(store_->Has(std::to_string(kKeys - 1)));
  PutAll(value);
  EXPECT_EQ(store_->Stats().entries, 0);

  RunTasks();
  PutAll(value);
  EXPECT_EQ(store_->Stats().entries, held);
}

TEST_F(StoreOffloadTest, ManyFlushesLeaveOneTaskWhichMayOutliveTheStore) {
  Open({.max_bytes = 8 << 20});
  for (int flush = 0; flush < 3; ++flush) {
    PutAll();
    EXPECT_EQ(store_->Stats().entries, kKeys);
    store_->BeginFlush();
    store_->EndFlush();
  }
  EXPECT_EQ(tasks_.size(), 1);
  store_.reset();
  RunTasks();
}

TEST_F(StoreOffloadTest, ASmallStoreLeavesNoTask) {
  Open({});
  store_->PutEach("17");
  store_->EraseIf(EndsInSeven, Removal::kUntracked);
  EXPECT_EQ(store_->Stats().entries, 1);
  EXPECT_EQ(store_->Clear(Removal::kCleared), 1);
  EXPECT_TRUE(tasks_.empty());
}

TEST_F(StoreOffloadTest, EraseIfHidesItsKeysAtOnceAndLooksAtNoEntry) {
  Open({});
  PutAll();
  int looks = 0;
  store_->EraseIf([&](std::string_view key) { return ++looks, EndsInSeven(key); },
                  Removal::kUntracked);
  EXPECT_EQ(looks, 0);
  EXPECT_EQ(store_->Held("678"), "68");
  store_->Put("7");
  EXPECT_FALSE(store_->Has("7"));
  std::vector<std::size_t> found;
  store_->FindSmall(std::array<std::string_view, 3>{"17", "18", "27"}, 1, store_->now,
                    [&](std::size_t index, const Entry&) { found.push_back(index); });
  EXPECT_EQ(found, std::vector<std::size_t>{1});

  RunTasks();
  EXPECT_EQ(store_->Stats().entries, kKeys - kKeys / 10);
  EXPECT_EQ(store_->Stats().removed(Removal::kUntracked), kKeys / 10);
  store_->Put("7");
  EXPECT_TRUE(store_->Has("7"));
}

TEST_F(StoreOffloadTest, TooManyWaitingFiltersEmptyTheStore) {
  Open({});
  PutAll();
  for (std::size_t i = 0; i < EntryTable::kMostFilters; ++i) {
    store_->EraseIf(EndsInSeven, Removal::kUntracked);
  }
  EXPECT_EQ(store_->Stats().entries, kKeys);
  store_->EraseIf(EndsInSeven, Removal::kUntracked);
  EXPECT_EQ(store_->Stats().entries, 0);
}

// Values are versions. No reader may see one from before an erasure that has returned.
TEST(StoreOffloadRaceTest, ReadersSeeEveryErasureWhileWorkersTidy) {
  constexpr unsigned kKeys = 400;
  std::vector<std::future<void>> workers;
  Store store({.max_bytes = 4 << 20},
              [&](auto task) { workers.push_back(std::async(std::launch::async, task)); });
  std::atomic<int> in_redis = 0;
  std::atomic<int> erased = 0;
  const auto read = [&](unsigned number) {
    const std::string key = std::to_string(number);
    const int oldest = EndsInSeven(key) ? erased.load() : 0;
    const auto check = [&](auto value) { EXPECT_GE(std::stoi(std::string(value)), oldest); };
    if (store.Find(key, {}, check) != Store::Lookup::kUnknown) return;
    if (const auto turn = store.BeginFill(key, {}, nullptr); turn.fill != nullptr) {
      turn.fill->Fill({.found = true, .value = std::to_string(in_redis) + std::string(99, ' ')},
                      {});
    }
  };

  constexpr int kVersions = 60;
  std::array<std::future<void>, 3> readers;
  for (unsigned seed = 0; auto& reader : readers) {
    reader = std::async(std::launch::async, [&, random = std::minstd_rand(++seed)]() mutable {
      while (erased < kVersions) read(random() % kKeys);
    });
  }
  while (erased < kVersions) {
    for (unsigned key = 0; key < kKeys; ++key) read(key);
    if (++in_redis % 4 == 0) {
      store.Clear(Removal::kFlushed);
    } else {
      store.EraseIf(EndsInSeven, Removal::kUntracked);
    }
    ++erased;
  }
  EXPECT_FALSE(workers.empty());
}

}  // namespace
}  // namespace cistern::cache
