#include <gtest/gtest.h>

#include <atomic>
#include <future>
#include <string>
#include <thread>

#include "base/per_thread.h"
#include "tests/near/test_store.h"
#include "tests/support/threads.h"
#include "tests/support/wait.h"

namespace cistern::cache {
namespace {

TEST(StoreReadersTest, HitsOfOneKeyGoOnWhileAnotherIsUnderWay) {
  TestStore store;
  store.Put("hot");
  std::future<void> other;
  store.Find("hot", store.now, [&](std::string_view) {
    other = std::async(std::launch::async, [&] {
      for (int i = 0; i < 1000; ++i) EXPECT_TRUE(store.Has("hot"));
    });
    EXPECT_EQ(other.wait_for(test::kPatience), std::future_status::ready);
  });
  other.get();
  EXPECT_EQ(store.Stats().hits, 1001);
}

TEST(StoreReadersTest, ThePolicyHearsOfAnotherThreadsHitBeforeItEvicts) {
  TestStore store("allkeys-lru", 3);
  store.PutEach("abc");
  std::thread([&] { store.Get("a"); }).join();
  store.PutEach("d");
  EXPECT_EQ(store.Held("abcd"), "acd");
}

TEST(StoreReadersTest, ALoneReaderLosesNoHitHoweverManyFollow) {
  TestStore store("allkeys-lru", 3);
  store.PutEach("abc");
  store.Get("a");
  for (int i = 0; i < 1000; ++i) store.Get("c");
  store.PutEach("d");
  EXPECT_EQ(store.Held("abcd"), "acd");
}

// With more threads than slots, some share a log.
TEST(StoreReadersTest, EveryLookupIsCountedWhileEntriesComeAndGo) {
  constexpr int kThreads = kThreadSlots + 4;
  constexpr int kLookups = 1000;
  TestStore store("adaptive", 8);
  std::atomic<int> hits = 0;
  test::RunTogether(kThreads, [&](int thread) {
    for (int i = 0; i < kLookups; ++i) {
      const std::string key = std::to_string(i % 100 == 0 ? thread + i : i % 4);
      const auto check = [&](std::string_view value) { EXPECT_EQ(value, key); };
      if (store.Find(key, store.now, check) == Store::Lookup::kValue) {
        ++hits;
      } else if (const auto turn = store.BeginFill(key, store.now, nullptr); turn.fill) {
        turn.fill->Fill({.found = true, .value = key}, store.now);
      }
    }
  });
  EXPECT_EQ(store.Stats().hits, hits);
  EXPECT_EQ(store.Stats().misses, kThreads * kLookups - hits);
  EXPECT_GT(store.Stats().removed(Removal::kEvicted), 0);
}

}  // namespace
}  // namespace cistern::cache
