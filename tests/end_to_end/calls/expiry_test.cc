#include <chrono>
#include <cstdint>
#include <set>
#include <string>
#include <utility>

#include "tests/support/service/fixtures.h"
#include "tests/support/threads.h"
#include "tests/support/wait.h"

namespace cistern::test {
namespace {

// For a PTTL: what is left of `seconds` after the moments that a test takes.
auto IsNearly(int seconds) {
  return testing::Field(&RedisReply::integer,
                        AllOf(testing::Gt((seconds - 60) * 1000), testing::Le(seconds * 1000)));
}

using ExpiryTest = ServiceFixture;

TEST_F(ExpiryTest, SetGivesKeepsOrDropsATtl) {
  ASSERT_THAT(cistern_.Call(&CacheRpc::Set, "key: 'a' ttl {seconds: 500}"), Succeeds());
  EXPECT_THAT(redis_.Command("PTTL", "a"), IsNearly(500));
  ASSERT_THAT(cistern_.Call(&CacheRpc::Set, "key: 'a' keep_ttl: true"), Succeeds());
  EXPECT_THAT(redis_.Command("PTTL", "a"), IsNearly(500));
  ASSERT_THAT(cistern_.Set("a", ""), Succeeds());
  EXPECT_EQ(redis_.Command("PTTL", "a"), -1);
}

TEST_F(ExpiryTest, SetIfEqualGivesKeepsOrDropsATtl) {
  redis_.Command("SET", "a", "");
  const std::string request = "key: 'a' if_equal: '' ";
  ASSERT_TRUE(cistern_.Call(&CacheRpc::Set, request + "ttl {seconds: 500}")->stored());
  EXPECT_THAT(redis_.Command("PTTL", "a"), IsNearly(500));
  ASSERT_TRUE(cistern_.Call(&CacheRpc::Set, request + "keep_ttl: true")->stored());
  EXPECT_THAT(redis_.Command("PTTL", "a"), IsNearly(500));
  ASSERT_TRUE(cistern_.Call(&CacheRpc::Set, request + "persist: true")->stored());
  EXPECT_EQ(redis_.Command("PTTL", "a"), -1);
}

TEST_F(ExpiryTest, AKeyEndsWithItsTtl) {
  ASSERT_THAT(cistern_.Call(&CacheRpc::Set, "key: 'a' ttl {nanos: 20000000}"), Succeeds());
  EXPECT_TRUE(WaitUntil([&] { return !cistern_.Get("a")->found(); }));
}

TEST_F(ExpiryTest, GetTtlTellsAbsentFromPersistent) {
  redis_.Command("SET", "forever", "1");
  redis_.Command("SET", "brief", "1", "EX", 500);
  EXPECT_THAT(cistern_.Call(&CacheRpc::GetTtl, "key: 'none'"), Replies("found: false"));
  EXPECT_THAT(cistern_.Call(&CacheRpc::GetTtl, "key: 'forever'"), Replies("found: true"));
  const auto brief = cistern_.Call(&CacheRpc::GetTtl, "key: 'brief'");
  EXPECT_TRUE(brief->found());
  EXPECT_NEAR(brief->ttl().seconds(), 470, 30);
}

TEST_F(ExpiryTest, APersistThatIsRefusedChangesNothing) {
  redis_.Command("SET", "a", "1", "EX", 500);
  redis_.Command("ACL", "SETUSER", "default", "-persist");
  EXPECT_THAT(cistern_.Call(&CacheRpc::Expire, "key: 'a' persist: true"), FailsWith("REDIS_ERROR"));
  EXPECT_GT(redis_.Command("TTL", "a").integer, 0);
}

TEST_F(ExpiryTest, APersistThatChangedTheKeySucceedsThoughPttlIsRefused) {
  redis_.Command("SET", "a", "1", "EX", 500);
  redis_.Command("ACL", "SETUSER", "default", "-pttl");
  EXPECT_THAT(cistern_.Call(&CacheRpc::Expire, "key: 'a' persist: true"), Replies("found: true"));
  EXPECT_EQ(redis_.Command("TTL", "a"), -1);
}

TEST_F(ExpiryTest, PersistInAnAtomicBatch) {
  redis_.Command("SET", "a", "1", "EX", 500);
  const std::string persist = "operations {expire {key: 'a' persist: true}} ";
  EXPECT_THAT(cistern_.Call(&CacheRpc::Batch, "atomic: true " + persist + persist +
                                                  "operations {expire {key: 'b' persist: true}}"),
              Replies("results: [{expire {found: true}}, {expire {found: true}}, {expire {}}]"));
}

TEST_F(ExpiryTest, PersistIsTriedAgainWhileRedisIsReadOnly) {
  RedisServer frozen;
  frozen.Freeze();
  redis_.Command("SET", "a", "1", "EX", 500);
  redis_.Command("REPLICAOF", "127.0.0.1", frozen.port());
  auto persisted =
      InBackground([&] { return cistern_.Call(&CacheRpc::Expire, "key: 'a' persist: true"); });
  EXPECT_TRUE(WaitUntil([&] { return !redis_.Info("errorstat_READONLY").empty(); }));
  redis_.Command("REPLICAOF", "NO", "ONE");
  EXPECT_THAT(persisted.get(), Replies("found: true"));
  EXPECT_EQ(redis_.Command("PTTL", "a"), -1);
}

TEST_F(ExpiryTest, ExpireSaysWhetherTheKeyExists) {
  redis_.Command("SET", "a", "1");
  EXPECT_TRUE(cistern_.Call(&CacheRpc::Expire, "key: 'a' ttl {seconds: 500}")->found());
  EXPECT_THAT(redis_.Command("PTTL", "a"), IsNearly(500));
  EXPECT_TRUE(cistern_.Call(&CacheRpc::Expire, "key: 'a' persist: true")->found());
  EXPECT_EQ(redis_.Command("PTTL", "a"), -1);
  // Redis's PERSIST answers 0 both here and for an absent key.
  EXPECT_TRUE(cistern_.Call(&CacheRpc::Expire, "key: 'a' persist: true")->found());
  EXPECT_FALSE(cistern_.Call(&CacheRpc::Expire, "key: 'none' persist: true")->found());
  EXPECT_FALSE(cistern_.Call(&CacheRpc::Expire, "key: 'none' ttl {seconds: 500}")->found());
}

TEST_F(ExpiryTest, GetAndExpire) {
  redis_.Command("SET", "a", "1");
  EXPECT_THAT(cistern_.Call(&CacheRpc::GetAndExpire, "key: 'a' ttl {seconds: 500}"), Finds("1"));
  EXPECT_THAT(redis_.Command("PTTL", "a"), IsNearly(500));
  EXPECT_THAT(cistern_.Call(&CacheRpc::GetAndExpire, "key: 'none' ttl {seconds: 500}"), Misses());
}

TEST_F(ExpiryTest, IncrementSetsATtlOnlyOnAKeyThatItCreates) {
  EXPECT_EQ(cistern_.Call(&CacheRpc::Increment, "key: 'new' ttl {seconds: 500}")->value(), 1);
  EXPECT_EQ(cistern_.Call(&CacheRpc::Increment, "key: 'new' ttl {seconds: 900}")->value(), 2);
  EXPECT_THAT(redis_.Command("PTTL", "new"), IsNearly(500));

  redis_.Command("SET", "old", "5");
  EXPECT_EQ(cistern_.Call(&CacheRpc::Increment, "key: 'old' ttl {seconds: 500}")->value(), 6);
  EXPECT_EQ(redis_.Command("PTTL", "old"), -1);
}

TEST_F(ExpiryTest, ACallCutShortLeavesNoKeyWithoutItsTtl) {
  ASSERT_THAT(cistern_.Call(&CacheRpc::Set, "key: 'first' ttl {seconds: 500}"), Succeeds());
  RunTogether(8, [&](int caller) {
    for (int i = 0; i < 50; ++i) {
      const std::string rest = std::to_string(caller * 50 + i) + "' ttl {seconds: 500}";
      const CallOptions hurried{.deadline = std::chrono::milliseconds(1 + i % 5)};
      cistern_.Call(&CacheRpc::Set, "key: 'value" + rest, hurried);
      cistern_.Call(&CacheRpc::Increment, "key: 'count" + rest, hurried);
    }
  });
  for (const RedisReply& key : redis_.Command("KEYS", "*").items) {
    EXPECT_THAT(redis_.Command("PTTL", key.text), IsNearly(500)) << key;
  }
}

using TtlRoundingTest = RelayedFixture;

TEST_F(TtlRoundingTest, RoundsUpToAMillisecond) {
  for (const auto& [ttl, milliseconds] : {std::pair<std::string, std::string>{"nanos: 1", "1"},
                                          {"nanos: 1000001", "2"},
                                          {"nanos: 500000000", "500"},
                                          {"seconds: 1 nanos: 500000000", "1500"}}) {
    ASSERT_THAT(cistern_.Call(&CacheRpc::Set, "key: 'a' ttl {" + ttl + "}"), Succeeds());
    EXPECT_TRUE(relay_.Saw(Relay::kRequests, "PX\r\n$" + std::to_string(milliseconds.size()) +
                                                 "\r\n" + milliseconds + "\r\n"))
        << ttl;
  }
}

using PersistRaceTest = RelayedFixture;

// Redis refuses the first PERSIST, and the relay holds that reply back while the key changes.
TEST_F(PersistRaceTest, TellsAKeyThatExpiredMeanwhileFromOneThatWasRewritten) {
  for (const bool expires : {false, true}) {
    ASSERT_THAT(cistern_.Get("none"), Misses());
    redis_.Command("SET", "a", "1", "PX", expires ? 300 : 500'000);
    redis_.Command("CONFIG", "RESETSTAT");
    redis_.Command("CONFIG", "SET", "min-replicas-to-write", 1);
    relay_.Hold(Relay::kReplies, "PERSIST");
    auto persisted =
        InBackground([&] { return cistern_.Call(&CacheRpc::Expire, "key: 'a' persist: true"); });
    EXPECT_TRUE(WaitUntil([&] { return !redis_.Info("errorstat_NOREPLICAS").empty(); }));
    redis_.Command("CONFIG", "SET", "min-replicas-to-write", 0);
    if (!expires) redis_.Command("SET", "a", "2");
    EXPECT_TRUE(WaitUntil([&] { return redis_.Command("PTTL", "a").integer < 0; }));
    relay_.Release(Relay::kReplies);
    EXPECT_EQ(persisted.get()->found(), !expires);
  }
}

TEST(DefaultTtlTest, AppliesToASetThatNamesNoExpiry) {
  RedisServer redis;
  const CisternProcess cistern(OneCache(redis.url(), "default_ttl: 500s"));
  redis.Command("SET", "kept", "1");
  EXPECT_EQ(cistern
                .Call(&CacheRpc::Batch, R"(operations: [
                {set {key: 'plain'}}, {set {key: 'own' ttl {seconds: 900}}},
                {set {key: 'forever' persist: true}}, {set {key: 'kept' keep_ttl: true}},
                {increment {key: 'count'}}])")
                ->failed_count(),
            0);
  EXPECT_THAT(redis.Command("PTTL", "plain"), IsNearly(500));
  EXPECT_THAT(redis.Command("PTTL", "own"), IsNearly(900));
  for (const char* key : {"forever", "kept", "count"}) {
    EXPECT_EQ(redis.Command("PTTL", key), -1) << key;
  }
}

TEST(DefaultTtlTest, AppliesToAKeyThatKeepTtlCreates) {
  RedisServer redis;
  const CisternProcess cistern(OneCache(redis.url(), "default_ttl: 500s"));
  for (const std::string atomic : {"", "atomic: true "}) {
    redis.Command("FLUSHDB");
    redis.Command("SET", "old", "1", "EX", 900);
    EXPECT_THAT(cistern.Call(&CacheRpc::Batch, atomic + R"(operations: [
                    {set {key: 'new' value: '2' keep_ttl: true}},
                    {set {key: 'old' value: '2' keep_ttl: true}},
                    {set {key: 'added' value: '2' keep_ttl: true if_absent: true}},
                    {set {key: 'none' value: '2' keep_ttl: true if_present: true}},
                    {set {key: 'old' value: '2' keep_ttl: true if_equal: '2'}}])"),
                Replies(R"(results: [{set {stored: true}}, {set {stored: true}},
                    {set {stored: true}}, {set {}}, {set {stored: true}}])"));
    for (const auto& [key, seconds] : {std::pair{"new", 500}, {"old", 900}, {"added", 500}}) {
      EXPECT_EQ(redis.Command("GET", key), "2") << key;
      EXPECT_THAT(redis.Command("PTTL", key), IsNearly(seconds)) << key;
    }
    EXPECT_EQ(redis.Command("EXISTS", "none"), 0);
  }
}

TEST(DefaultTtlTest, KeepTtlStillWorksWhereRedisAllowsOnlySet) {
  RedisServer redis;
  redis.Command("ACL", "SETUSER", "setter", "on", ">secret", "~*", "+set");
  redis.Command("SET", "old", "1", "EX", 900);
  const CisternProcess cistern(
      OneCache("redis://setter:secret@" + redis.address(), "default_ttl: 500s"));
  EXPECT_THAT(
      cistern.Call(&CacheRpc::Batch, R"(operations: [
                  {set {key: 'old' value: '2' keep_ttl: true}},
                  {set {key: 'new' value: '2' keep_ttl: true}}, {set {key: 'new' value: '3'}}])"),
      Replies("results: [{set {stored: true}}, {set {stored: true}}, {set {stored: true}}]"));
  EXPECT_EQ(redis.Command("GET", "old"), "2");
  EXPECT_THAT(redis.Command("PTTL", "old"), IsNearly(900));
  EXPECT_EQ(redis.Command("GET", "new"), "3");
}

TEST(DefaultTtlTest, JitterShortensItButNotACallersOwn) {
  RedisServer redis;
  const CisternProcess cistern(OneCache(redis.url(), "default_ttl: 100000s\nttl_jitter: 0.1"));
  std::set<std::int64_t> minutes;
  for (int i = 0; i < 30; ++i) {
    ASSERT_THAT(cistern.Set("plain", ""), Succeeds());
    minutes.insert(redis.Command("TTL", "plain").integer / 60);
    ASSERT_THAT(cistern.Call(&CacheRpc::Set, "key: 'own' ttl {seconds: 100000}"), Succeeds());
    EXPECT_THAT(redis.Command("PTTL", "own"), IsNearly(100'000));
  }
  EXPECT_GT(minutes.size(), 10U);
  EXPECT_GE(*minutes.begin(), 90'000 / 60 - 1);
  EXPECT_LE(*minutes.rbegin(), 100'000 / 60);
}

}  // namespace
}  // namespace cistern::test
