#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <chrono>
#include <future>
#include <string>
#include <thread>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tests/end_to_end/near_cache/probes.h"
#include "tests/support/redis_server.h"
#include "tests/support/relay.h"
#include "tests/support/service/cistern_process.h"

namespace cistern::test {
namespace {

using ::testing::HasSubstr;

class NearCacheTest : public ::testing::Test {
 protected:
  void SetUp() override { ASSERT_TRUE(WaitForTracking(cistern_)); }

  // Leaves `key` in the near cache with `value`.
  void Keep(const std::string& key, const std::string& value) {
    redis_.Command("SET", key, value);
    ASSERT_TRUE(WaitForNearHit(cistern_, key, Finds(value)));
  }

  // From now on only Cistern's own bookkeeping can keep it fresh.
  void HoldInvalidations() { relay_.Hold(Relay::kReplies, "TRACKING"); }

  std::future<Outcome<v1::GetResponse>> GetLater(const std::string& key,
                                                 const CallOptions& options = {}) {
    return std::async(std::launch::async, [this, key, options] {
      return cistern_.Call(&CacheRpc::Get, "key: '" + key + "'", options);
    });
  }

  // Starts a Get that Redis has answered and whose reply is held back.
  std::future<Outcome<v1::GetResponse>> HeldGet(const std::string& key,
                                                const CallOptions& options = {}) {
    const auto before = redis_.CommandCount("pttl");
    relay_.Hold(Relay::kReplies, key);
    auto reply = GetLater(key, options);
    EXPECT_TRUE(WaitUntil([&] { return redis_.CommandCount("pttl") > before; }));
    return reply;
  }

  // Returns once the invalidations for all earlier writes have been applied.
  void AwaitInvalidations() {
    const auto before = redis_.Command("INCR", "marker").integer;
    ASSERT_TRUE(WaitForNearHit(cistern_, "marker", Finds(std::to_string(before))));
    redis_.Command("INCR", "marker");
    ASSERT_TRUE(WaitForNearHit(cistern_, "marker", Finds(std::to_string(before + 1))));
  }

  RedisServer redis_;
  Relay relay_{redis_.port()};
  CisternProcess cistern_{OneCache(
      relay_.url(), "near_cache: {}\ncommand_timeout: 60s\nallow_commands: [FLUSHDB, SWAPDB]",
      "io_threads: 4")};
};

TEST_F(NearCacheTest, AnswersEveryKindOfReadFromMemory) {
  redis_.Command("MSET", "a", "1", "empty", "");
  AwaitInvalidations();
  const std::string keys = "keys: ['a', 'none', 'empty', 'a']";
  const std::string results =
      "results {found: true value: '1'} results {} results {found: true} "
      "results {found: true value: '1'}";
  EXPECT_THAT(cistern_.Call(&CacheRpc::GetMany, keys), Replies(results));
  redis_.Freeze();

  EXPECT_THAT(cistern_.Get("a"), Finds("1"));
  EXPECT_THAT(cistern_.Get("none"), Misses());
  EXPECT_THAT(cistern_.Call(&CacheRpc::GetMany, keys), Replies(results));
  EXPECT_THAT(cistern_.Open(&CacheRpc::BatchStream).Ask("operations {get {key: 'a'}}"),
              Replies("results {get {found: true value: '1'}}"));
  redis_.Thaw();
}

// Small values and larger ones are looked up in different ways.
TEST_F(NearCacheTest, ALongBatchOfManySizesKeepsItsOrder) {
  std::string gets;
  std::string results;
  for (int size = 0; size < 300; ++size) {
    const std::string key = std::to_string(size);
    const std::string value(size * 7 % 300, static_cast<char>('a' + size % 26));
    redis_.Command("SET", key, value);
    absl::StrAppend(&gets, "operations {get {key: '", key, "'}} operations {get {key: 'none'}}");
    absl::StrAppend(&results, "results {get {found: true value: '", value, "'}} results {get {}}");
  }
  AwaitInvalidations();
  EXPECT_THAT(cistern_.Call(&CacheRpc::Batch, gets), Replies(results));

  const auto hits = NearStats(cistern_).hit_count();
  EXPECT_THAT(cistern_.Call(&CacheRpc::Batch, gets), Replies(results));
  EXPECT_EQ(NearStats(cistern_).hit_count() - hits, 600);
}

TEST_F(NearCacheTest, BypassesOnRequestAndInAnAtomicBatch) {
  Keep("k", "old");
  HoldInvalidations();
  redis_.Command("SET", "k", "new");

  EXPECT_THAT(cistern_.Get("k"), Finds("old"));
  EXPECT_THAT(cistern_.Call(&CacheRpc::Get, "key: 'k' bypass_near_cache: true"), Finds("new"));
  EXPECT_THAT(cistern_.Call(&CacheRpc::GetMany, "keys: 'k' bypass_near_cache: true"),
              Replies("results {found: true value: 'new'}"));
  EXPECT_THAT(cistern_.Call(&CacheRpc::Batch, "atomic: true operations {get {key: 'k'}}"),
              Replies("results {get {found: true value: 'new'}}"));
}

TEST_F(NearCacheTest, AKeyOfAnotherTypeIsNeverKept) {
  redis_.Command("HSET", "hash", "f", "v");
  for (int round = 0; round < 2; ++round) {
    EXPECT_THAT(cistern_.Call(&CacheRpc::GetMany, "keys: ['hash', 'hash']"),
                Replies("results {} results {}"));
    EXPECT_THAT(cistern_.Get("hash"), FailsWith("REDIS_ERROR", HasSubstr("WRONGTYPE")));
  }
}

TEST_F(NearCacheTest, SeesWritesFromElsewhere) {
  ASSERT_TRUE(WaitForNearHit(cistern_, "k", Misses()));
  Keep("k", "1");
  // The connection that read the key is gone.
  EXPECT_THAT(cistern_.Call(&AdminRpc::ClearPool, "lane: 'shared'"), Succeeds());
  Keep("k", "2");
  redis_.Command("FLUSHALL");
  EXPECT_TRUE(WaitForNearHit(cistern_, "k", Misses()));
  EXPECT_EQ(NearStats(cistern_).removals().at("flushed"), 1);
}

TEST_F(NearCacheTest, AnEntryEndsWithItsKeyThoughRedisSaysNothing) {
  redis_.Command("SET", "k", "v", "PX", 3000);
  AwaitInvalidations();
  ASSERT_TRUE(WaitForNearHit(cistern_, "k", Finds("v")));
  HoldInvalidations();
  // Nothing reads the key, so this is the sweep's doing.
  EXPECT_TRUE(WaitUntil([&] { return NearStats(cistern_).removals().at("expired") == 1; }));
}

TEST_F(NearCacheTest, ACallerSeesItsOwnWriteOnEveryPath) {
  HoldInvalidations();
  const auto expect = [&](const auto& write, const auto& expected, int line) {
    EXPECT_THAT(write, Succeeds()) << "line " << line;
    EXPECT_THAT(cistern_.Get("k"), expected) << "line " << line;
    EXPECT_TRUE(WaitForNearHit(cistern_, "k", expected)) << "line " << line;
  };
  ASSERT_TRUE(WaitForNearHit(cistern_, "k", Misses()));

  expect(cistern_.Set("k", "1"), Finds("1"), __LINE__);
  expect(cistern_.Call(&CacheRpc::Increment, "key: 'k'"), Finds("2"), __LINE__);
  expect(cistern_.Call(&CacheRpc::Delete, "key: 'k'"), Misses(), __LINE__);
  expect(cistern_.Execute({"mset", "other", "x", "k", "3"}), Finds("3"), __LINE__);
  expect(cistern_.Call(&CacheRpc::Set, "key: 'k' value: '4' if_equal: '3'"), Finds("4"), __LINE__);
  expect(cistern_.Call(&CacheRpc::DeleteMany, "keys: ['other', 'k']"), Misses(), __LINE__);
  expect(cistern_.Execute({"EVAL", "return redis.call('SET', KEYS[1], 5)", "1", "k"}), Finds("5"),
         __LINE__);
  expect(cistern_.Call(&CacheRpc::GetAndDelete, "key: 'k'"), Misses(), __LINE__);
  expect(cistern_.Call(&CacheRpc::Batch, "atomic: true operations {set {key: 'k' value: '6'}}"),
         Finds("6"), __LINE__);
  expect(cistern_.Execute({"RENAME", "k", "other"}), Misses(), __LINE__);
  expect(cistern_.Execute({"RENAME", "other", "k"}), Finds("6"), __LINE__);
  expect(cistern_.Execute({"FLUSHDB"}), Misses(), __LINE__);

  auto borrowed = cistern_.Open(&CacheRpc::Borrow);
  expect(borrowed.Ask("args: ['SET', 'k', '7']"), Finds("7"), __LINE__);
  borrowed.Ask("args: 'MULTI'");
  borrowed.Ask("args: ['SET', 'k', '8']");
  EXPECT_THAT(cistern_.Get("k"), Finds("7"));
  expect(borrowed.Ask("args: 'EXEC'"), Finds("8"), __LINE__);
  expect(borrowed.Ask("args: 'FLUSHDB'"), Misses(), __LINE__);

  const auto claim = cistern_.Call(&CacheRpc::GetOrClaim, "key: 'k'");
  expect(cistern_.Call(&CacheRpc::Fill, "key: 'k' value: '9' claim: '" + claim->claim() + "'"),
         Finds("9"), __LINE__);
}

TEST_F(NearCacheTest, AShortenedTtlIsSeenAtOnce) {
  Keep("k", "v");
  HoldInvalidations();
  EXPECT_THAT(cistern_.Call(&CacheRpc::Expire, "key: 'k' ttl {nanos: 1}"), Succeeds());
  ASSERT_TRUE(WaitUntil([&] { return redis_.Command("EXISTS", "k") == 0; }));
  EXPECT_THAT(cistern_.Get("k"), Misses());
}

TEST_F(NearCacheTest, OperationsOnAKeyKeepTheirOrderInAStream) {
  constexpr int kRounds = 300;
  auto stream = cistern_.Open(&CacheRpc::BatchStream);
  const std::jthread rival([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) cistern_.Get("k");
  });
  const std::jthread writer([&] {
    for (int i = 0; i < kRounds; ++i) {
      stream.Write("operations {set {key: 'k' value: '" + std::to_string(i) +
                   "'}} operations {get {key: 'k'}}");
      stream.Write("operations {get {key: 'k'}}");
    }
  });
  for (int i = 0; i < kRounds; ++i) {
    EXPECT_EQ(stream.Read()->results(1).get().value(), std::to_string(i));
    EXPECT_EQ(stream.Read()->results(0).get().value(), std::to_string(i));
  }
}

TEST_F(NearCacheTest, AReplyThatAWriteOvertookIsNotKept) {
  redis_.Command("SET", "raced", "old");
  AwaitInvalidations();
  Keep("witness", "1");
  auto slow = HeldGet("raced");
  const auto invalidated = NearStats(cistern_).removals().at("invalidated");
  redis_.Command("SET", "raced", "new");
  redis_.Command("SET", "witness", "2");
  ASSERT_TRUE(
      WaitUntil([&] { return NearStats(cistern_).removals().at("invalidated") > invalidated; }));
  relay_.Release(Relay::kReplies);

  EXPECT_THAT(slow.get(), Finds("old"));
  EXPECT_THAT(cistern_.Get("raced"), Finds("new"));
}

TEST_F(NearCacheTest, ConcurrentMissesMakeOneRead) {
  redis_.Command("SET", "popular", "v");
  AwaitInvalidations();
  const auto reads = redis_.CommandCount("get");
  const auto misses = NearStats(cistern_).miss_count();
  std::vector<std::future<Outcome<v1::GetResponse>>> replies;
  replies.push_back(HeldGet("popular"));
  while (replies.size() < 50) replies.push_back(GetLater("popular"));
  ASSERT_TRUE(WaitUntil([&] { return NearStats(cistern_).miss_count() == misses + 50; }));
  relay_.Release(Relay::kReplies);

  for (auto& reply : replies) EXPECT_THAT(reply.get(), Finds("v"));
  EXPECT_EQ(redis_.CommandCount("get"), reads + 1);
}

TEST_F(NearCacheTest, EachCallerOfASharedReadKeepsItsOwnDeadline) {
  redis_.Command("SET", "popular", "v");
  AwaitInvalidations();
  const CallOptions brief{.deadline = std::chrono::seconds(2)};
  auto leader = HeldGet("popular", brief);
  auto patient = GetLater("popular");
  EXPECT_EQ(GetLater("popular", brief).get().code, grpc::DEADLINE_EXCEEDED);
  EXPECT_EQ(leader.get().code, grpc::DEADLINE_EXCEEDED);
  relay_.Release(Relay::kReplies);
  EXPECT_THAT(patient.get(), Finds("v"));
}

TEST_F(NearCacheTest, ACutListenerEmptiesTheCache) {
  Keep("k", "old");
  HoldInvalidations();
  redis_.Command("SET", "k", "new");
  relay_.Cut("TRACKING");
  ASSERT_TRUE(WaitForTracking(cistern_, false));
  EXPECT_THAT(cistern_.Get("k"), Finds("new"));
  EXPECT_EQ(NearStats(cistern_).entries(), 0);

  relay_.Release(Relay::kReplies);
  EXPECT_TRUE(WaitForNearHit(cistern_, "k", Finds("new")));
}

TEST_F(NearCacheTest, TheOperatorSeesAndClearsIt) {
  Keep("k", "v");
  const v1::NearCacheStats stats = NearStats(cistern_);
  EXPECT_EQ(stats.cache(), "default");
  EXPECT_EQ(stats.policy(), "adaptive");
  EXPECT_EQ(stats.max_bytes(), 64 << 20);
  EXPECT_TRUE(TrackingStep(cistern_).ok());

  const Scrape scrape = cistern_.Metrics();
  const Labels cache = {{"cache", "default"}};
  EXPECT_EQ(scrape.Sum("cistern_near_cache_entries", cache), stats.entries());
  EXPECT_EQ(scrape.Sum("cistern_near_cache_bytes", cache), stats.bytes());
  EXPECT_EQ(scrape.Sum("cistern_lookups_total", {{"result", "near_hit"}}), stats.hit_count());
  EXPECT_EQ(scrape.Sum("cistern_lookups_total", {{"result", "hit"}}), stats.miss_count());

  EXPECT_EQ(cistern_.Call(&AdminRpc::ClearNearCache)->removed_count(), 1);
  EXPECT_EQ(NearStats(cistern_).bytes(), 0);
  EXPECT_EQ(cistern_.Metrics().Sum("cistern_near_cache_removals_total", {{"reason", "cleared"}}),
            1);
  EXPECT_THAT(cistern_.Call(&AdminRpc::ClearNearCache, "cache: 'nope'"),
              FailsWith("UNKNOWN_CACHE"));
}

}  // namespace
}  // namespace cistern::test
