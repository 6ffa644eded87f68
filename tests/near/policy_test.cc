#include <gtest/gtest.h>

#include <chrono>
#include <map>
#include <string>

#include "bench/traces/trace.h"
#include "tests/near/test_store.h"

namespace cistern::cache {
namespace {

using namespace std::chrono_literals;

TEST(PolicyTest, LruIsExact) {
  for (const char* policy : {"allkeys-lru", "volatile-lru"}) {
    TestStore store(policy, 5);
    store.PutEach("12345", 1h);
    store.Get("1");
    store.PutEach("89", 1h);
    EXPECT_EQ(store.Held("1234589"), "14589") << policy;
  }
}

TEST(PolicyTest, NoevictionKeepsNothingMoreOnceFull) {
  TestStore store("noeviction", 2);
  store.PutEach("abc", 1h);
  EXPECT_EQ(store.Held("abc"), "ab");
  store.Erase("a", Removal::kInvalidated);
  store.PutEach("c");
  EXPECT_EQ(store.Held("abc"), "bc");
}

TEST(PolicyTest, VolatilePoliciesEvictOnlyKeysWithATtl) {
  for (const char* policy : {"volatile-lru", "volatile-lfu", "volatile-random", "volatile-ttl"}) {
    TestStore store(policy, 3);
    store.PutEach("ab");
    store.PutEach("t", 1h);
    store.PutEach("c");
    store.PutEach("u", 1h);
    EXPECT_EQ(store.Held("abctu"), "abc") << policy;
  }
}

TEST(PolicyTest, VolatileTtlGoesByTheKeysTtlEvenPastMaxTtl) {
  TestStore store("volatile-ttl", 3);
  store.PutEach("a", 3h);
  store.PutEach("b", 1h);
  store.PutEach("c", 2h);
  store.PutEach("d", 4h);
  EXPECT_EQ(store.Held("abcd"), "acd");
}

TEST(PolicyTest, LfuEvictsTheLeastRead) {
  for (const char* policy : {"allkeys-lfu", "volatile-lfu"}) {
    TestStore store(policy, 3);
    store.PutEach("abc", 1h);
    store.Held("aaabbc");
    store.PutEach("de", 1h);
    EXPECT_EQ(store.Held("abcde"), "abe") << policy;
  }
}

TEST(PolicyTest, LfuForgetsOldPopularity) {
  TestStore store("allkeys-lfu", 2);
  for (int i = 0; i < 10000; ++i) store.Use("a");
  for (int i = 0; i < 2000; ++i) {
    store.Use("b");
    store.Use("c");
  }
  EXPECT_EQ(store.Held("abc"), "bc");
}

TEST(PolicyTest, RandomEvictsEachEntryAlike) {
  TestStore store("allkeys-random", 4);
  std::map<std::string, int> survivors;
  for (int i = 0; i < 2000; ++i) {
    store.Clear(Removal::kCleared);
    store.PutEach("abcde");
    ++survivors[store.Held("abcde")];
  }
  for (const char* held : {"bcde", "acde", "abde", "abce"}) EXPECT_NEAR(survivors[held], 500, 100);
}

TEST(PolicyTest, AdaptiveKeepsHotKeysThroughAScan) {
  TestStore store("adaptive", 100);
  store.PutEach("abcdefgh");
  store.Held("abcdefghabcdefgh");
  for (int i = 0; i < 5000; ++i) store.Use(std::to_string(i));
  EXPECT_EQ(store.Held("abcdefgh"), "abcdefgh");
}

TEST(PolicyTest, AdaptiveBeatsLruWhereItCanAndFollowsItElsewhere) {
  const std::map<std::string, double> least_gain = {{"zipf", 8},    {"loop", 40},   {"scans", 6},
                                                    {"latest", -1}, {"phases", -1}, {"drift", -2},
                                                    {"twice", -1}};
  for (const bench::Trace& trace : bench::SyntheticTraces(200)) {
    EXPECT_GE(HitRatio(trace, "adaptive", 200) - HitRatio(trace, "allkeys-lru", 200),
              least_gain.at(trace.name))
        << trace.name;
  }
}

}  // namespace
}  // namespace cistern::cache
