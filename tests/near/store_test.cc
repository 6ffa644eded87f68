#include "cache/near/store/store.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <chrono>
#include <string>
#include <vector>

#include "tests/near/test_store.h"

namespace cistern::cache {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;

Store::Follower AppendTo(std::vector<std::string>& seen) {
  return [&](const Reading* reading) {
    seen.emplace_back(reading != nullptr ? reading->value : "(none)");
  };
}

TEST(StoreTest, KeepsValuesEmptyValuesAndMisses) {
  TestStore store;
  const std::string binary("\0\x80", 2);
  store.Put(binary, binary);
  store.Put("", "");
  store.BeginFill("absent", store.now, nullptr).fill->Fill({}, store.now);

  EXPECT_EQ(store.Get(binary), binary);
  EXPECT_EQ(store.Get(""), "");
  EXPECT_EQ(store.Get("absent"), "(nil)");
  EXPECT_EQ(store.Get("other"), "(unknown)");
  EXPECT_EQ(store.Stats().hits, 3);
  EXPECT_EQ(store.Stats().misses, 1);
}

TEST(StoreTest, AnEntryEndsWithItsKeyOrWithMaxTtl) {
  TestStore store({.max_ttl = 10s});
  store.Put("s", "v", 1s);
  store.Put("l", "v", 1h);
  store.Put("p");
  store.now += 1s - 1ns;
  EXPECT_EQ(store.Held("slp"), "slp");
  store.now += 1ns;
  EXPECT_EQ(store.Held("slp"), "lp");
  store.now += 9s;
  EXPECT_EQ(store.Held("slp"), "");
  EXPECT_EQ(store.Stats().removed(Removal::kExpired), 3);
}

TEST(StoreTest, MaxTtlMayBeOff) {
  TestStore store({.max_ttl = kOff});
  store.Put("k");
  store.now += 100000h;
  EXPECT_TRUE(store.Has("k"));
}

TEST(StoreTest, ATtlCountsFromWhenTheReadBegan) {
  TestStore store;
  const auto read = store.BeginFill("k", store.now, nullptr);
  store.now += 600ms;
  read.fill->Fill({.found = true, .ttl = 1s}, store.now);
  EXPECT_TRUE(store.Has("k"));
  store.now += 400ms;
  EXPECT_FALSE(store.Has("k"));
}

TEST(StoreTest, SweepsWithinItsBudget) {
  TestStore store;
  for (int i = 0; i < 2000; ++i) store.Put(std::to_string(i), "v", 1s);
  store.Put("lasting");
  store.now += 1s;

  int turns = 1;
  store.Sweep(store.now, [&] { return turns-- > 0; });
  EXPECT_THAT(store.Stats().entries, ::testing::AllOf(::testing::Gt(1000), ::testing::Lt(2000)));
  store.Sweep(store.now, [] { return true; });
  EXPECT_EQ(store.Stats().entries, 1);
}

TEST(StoreTest, AnExpiredEntryGoesBeforeALiveOne) {
  TestStore store("allkeys-lru", 2);
  store.PutEach("a");
  store.PutEach("b", 1s);
  store.now += 1s;
  store.PutEach("c");
  EXPECT_EQ(store.Held("abc"), "ac");
}

TEST(StoreTest, KeepsAValueOfUpToHalfAShard) {
  for (const auto& [max_bytes, half_shard] :
       {std::pair<std::size_t, std::size_t>{1 << 20, 1 << 19}, {64 << 20, 4 << 20}}) {
    TestStore store({.max_bytes = max_bytes});
    store.Put("a", std::string(half_shard - 256, 'x'));
    store.Put("b", std::string(half_shard, 'x'));
    EXPECT_EQ(store.Held("ab"), "a");
  }
}

TEST(StoreTest, AShardedStoreFillsToItsLimitAndNoFurther) {
  TestStore store("allkeys-lru", 16385);
  for (int i = 0; i < 20000; ++i) store.Put(std::to_string(i));
  EXPECT_EQ(store.Stats().entries, 16385);
}

TEST(StoreTest, AnInvalidationThatOvertakesAReplyKeepsItOut) {
  TestStore store;
  const auto old_read = store.BeginFill("k", store.now, nullptr);
  store.Erase("k", Removal::kInvalidated);
  const auto new_read = store.BeginFill("k", store.now, nullptr);
  ASSERT_NE(new_read.fill, nullptr);

  old_read.fill->Fill({.found = true, .value = "old"}, store.now);
  EXPECT_EQ(store.Get("k"), "(unknown)");
  new_read.fill->Fill({.found = true, .value = "new"}, store.now);
  EXPECT_EQ(store.Get("k"), "new");
}

TEST(StoreTest, ConcurrentMissesShareOneRead) {
  TestStore store;
  std::vector<std::string> seen;
  const auto leader = store.BeginFill("k", store.now, nullptr);
  EXPECT_TRUE(store.BeginFill("k", store.now, AppendTo(seen)).following);
  EXPECT_THAT(seen, ElementsAre());
  leader.fill->Fill({.found = true, .value = "v"}, store.now);
  // This caller missed just before the fill.
  EXPECT_TRUE(store.BeginFill("k", store.now, AppendTo(seen)).following);
  EXPECT_THAT(seen, ElementsAre("v", "v"));
}

TEST(StoreTest, FollowersHearOfAReadThatIsAbandonedOrNotKept) {
  TestStore store;
  std::vector<std::string> seen;
  auto leader = store.BeginFill("k", store.now, nullptr);
  store.BeginFill("k", store.now, AppendTo(seen));
  leader.fill.reset();
  leader = store.BeginFill("k", store.now, nullptr);
  store.BeginFill("k", store.now, AppendTo(seen));
  leader.fill->Share({.found = true, .value = "v"});

  EXPECT_THAT(seen, ElementsAre("(none)", "v"));
  EXPECT_FALSE(store.Has("k"));
}

TEST(StoreTest, NothingIsJoinedOrKeptWhileAWriteIsUnderWay) {
  TestStore store;
  const auto before = store.BeginFill("k", store.now, nullptr);
  const auto first = store.BeginWrite("k");
  const auto second = store.BeginWrite("k");
  store.EndWrite(first);
  const auto during = store.BeginFill("k", store.now, nullptr);
  EXPECT_EQ(during.fill, nullptr);
  EXPECT_FALSE(during.following);
  store.EndWrite(second);

  before.fill->Fill({.found = true, .value = "old"}, store.now);
  EXPECT_FALSE(store.Has("k"));
  store.Put("k", "new");
  EXPECT_EQ(store.Get("k"), "new");
}

TEST(StoreTest, AFlushIsAWriteOfEveryKey) {
  TestStore store;
  store.PutEach("ab");
  store.BeginFlush();
  EXPECT_EQ(store.Held("ab"), "");
  EXPECT_EQ(store.BeginFill("c", store.now, nullptr).fill, nullptr);
  store.EndFlush();
  EXPECT_NE(store.BeginFill("c", store.now, nullptr).fill, nullptr);
}

TEST(StoreTest, EraseIfTakesEntriesAndPendingFills) {
  TestStore store;
  store.PutEach("ax");
  const auto b = store.BeginFill("b", store.now, nullptr);
  const auto y = store.BeginFill("y", store.now, nullptr);
  store.EraseIf([](std::string_view key) { return key < "m"; }, Removal::kUntracked);
  b.fill->Fill({}, store.now);
  y.fill->Fill({}, store.now);
  EXPECT_EQ(store.Held("abxy"), "xy");
  EXPECT_EQ(store.Stats().removed(Removal::kUntracked), 1);
}

}  // namespace
}  // namespace cistern::cache
