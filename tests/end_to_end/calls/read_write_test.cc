#include <atomic>
#include <cstdint>
#include <string>

#include "tests/support/service/fixtures.h"
#include "tests/support/threads.h"

namespace cistern::test {
namespace {

using ReadWriteTest = ServiceFixture;

TEST_F(ReadWriteTest, SharesKeysWithOtherRedisClients) {
  EXPECT_THAT(cistern_.Get("ours"), Misses());
  EXPECT_THAT(cistern_.Set("ours", "1"), Replies("stored: true"));
  EXPECT_EQ(redis_.Command("GET", "ours"), "1");
  EXPECT_EQ(redis_.Command("DBSIZE"), 1);

  redis_.Command("SET", "theirs", "2");
  EXPECT_THAT(cistern_.Get("theirs"), Finds("2"));
  EXPECT_THAT(cistern_.Get("theirs", "default"), Finds("2"));
}

TEST_F(ReadWriteTest, GetManyKeepsOrderAndRepeats) {
  redis_.Command("MSET", "a", "1", "b", "2");
  redis_.Command("RPUSH", "list", "x");
  EXPECT_THAT(cistern_.Call(&CacheRpc::GetMany, "keys: ['b', 'none', 'a', 'list', 'b']"),
              Replies(R"(results: [{found: true value: '2'}, {}, {found: true value: '1'}, {},
                                   {found: true value: '2'}])"));
}

TEST_F(ReadWriteTest, NoKeysIsNoWork) {
  EXPECT_THAT(cistern_.Call(&CacheRpc::GetMany), Replies(""));
  EXPECT_THAT(cistern_.Call(&CacheRpc::DeleteMany), Replies("deleted_count: 0"));
}

TEST_F(ReadWriteTest, SetIfAbsent) {
  EXPECT_TRUE(cistern_.Call(&CacheRpc::Set, "key: 'a' value: '1' if_absent: true")->stored());
  EXPECT_FALSE(cistern_.Call(&CacheRpc::Set, "key: 'a' value: '2' if_absent: true")->stored());
  EXPECT_EQ(redis_.Command("GET", "a"), "1");
}

TEST_F(ReadWriteTest, SetIfPresent) {
  EXPECT_FALSE(cistern_.Call(&CacheRpc::Set, "key: 'a' value: '1' if_present: true")->stored());
  EXPECT_EQ(redis_.Command("EXISTS", "a"), 0);
  redis_.Command("SET", "a", "0");
  EXPECT_TRUE(cistern_.Call(&CacheRpc::Set, "key: 'a' value: '2' if_present: true")->stored());
  EXPECT_EQ(redis_.Command("GET", "a"), "2");
}

TEST_F(ReadWriteTest, SetIfEqual) {
  redis_.Command("SET", "a", "1");
  EXPECT_FALSE(cistern_.Call(&CacheRpc::Set, "key: 'a' value: '3' if_equal: '2'")->stored());
  EXPECT_EQ(redis_.Command("GET", "a"), "1");
  EXPECT_TRUE(cistern_.Call(&CacheRpc::Set, "key: 'a' value: '3' if_equal: '1'")->stored());
  EXPECT_EQ(redis_.Command("GET", "a"), "3");
}

TEST_F(ReadWriteTest, AnAbsentKeyIsNotEqualToTheEmptyValue) {
  EXPECT_FALSE(cistern_.Call(&CacheRpc::Set, "key: 'a' value: '1' if_equal: ''")->stored());
  redis_.Command("MSET", "a", "", "b", "x");
  EXPECT_FALSE(cistern_.Call(&CacheRpc::Delete, "key: 'b' if_equal: ''")->deleted());
  EXPECT_TRUE(cistern_.Call(&CacheRpc::Set, "key: 'a' value: '1' if_equal: ''")->stored());
}

TEST_F(ReadWriteTest, Delete) {
  redis_.Command("SET", "a", "1");
  redis_.Command("HSET", "hash", "field", "1");
  EXPECT_TRUE(cistern_.Call(&CacheRpc::Delete, "key: 'a'")->deleted());
  EXPECT_FALSE(cistern_.Call(&CacheRpc::Delete, "key: 'a'")->deleted());
  EXPECT_TRUE(cistern_.Call(&CacheRpc::Delete, "key: 'hash'")->deleted());
  EXPECT_EQ(redis_.Command("DBSIZE"), 0);
}

TEST_F(ReadWriteTest, DeleteIfEqual) {
  redis_.Command("SET", "lock", "mine");
  EXPECT_FALSE(cistern_.Call(&CacheRpc::Delete, "key: 'lock' if_equal: 'yours'")->deleted());
  EXPECT_EQ(redis_.Command("EXISTS", "lock"), 1);
  EXPECT_TRUE(cistern_.Call(&CacheRpc::Delete, "key: 'lock' if_equal: 'mine'")->deleted());
  EXPECT_EQ(redis_.Command("EXISTS", "lock"), 0);
}

TEST_F(ReadWriteTest, DeleteManyCountsEachKeyOnce) {
  redis_.Command("MSET", "a", "1", "b", "2", "kept", "3");
  EXPECT_THAT(cistern_.Call(&CacheRpc::DeleteMany, "keys: ['a', 'none', 'b', 'a']"),
              Replies("deleted_count: 2"));
  EXPECT_EQ(redis_.Command("DBSIZE"), 1);
}

TEST_F(ReadWriteTest, GetAndDelete) {
  redis_.Command("SET", "a", "1");
  EXPECT_THAT(cistern_.Call(&CacheRpc::GetAndDelete, "key: 'a'"), Finds("1"));
  EXPECT_THAT(cistern_.Call(&CacheRpc::GetAndDelete, "key: 'a'"), Misses());
}

TEST_F(ReadWriteTest, ExistsSeesEveryType) {
  redis_.Command("SADD", "set", "x");
  EXPECT_TRUE(cistern_.Call(&CacheRpc::Exists, "key: 'set'")->exists());
  EXPECT_FALSE(cistern_.Call(&CacheRpc::Exists, "key: 'none'")->exists());
}

TEST_F(ReadWriteTest, IncrementTellsZeroFromUnset) {
  EXPECT_THAT(cistern_.Call(&CacheRpc::Increment, "key: 'n'"), Replies("value: 1"));
  EXPECT_THAT(cistern_.Call(&CacheRpc::Increment, "key: 'n' delta: 0"), Replies("value: 1"));
  EXPECT_THAT(cistern_.Call(&CacheRpc::Increment, "key: 'n' delta: -5"), Replies("value: -4"));
}

TEST_F(ReadWriteTest, IncrementIsExactBeyondWhatADoubleHolds) {
  constexpr std::int64_t kOdd = (std::int64_t{1} << 53) + 1;
  const std::string delta = " delta: " + std::to_string(kOdd);
  EXPECT_EQ(cistern_.Call(&CacheRpc::Increment, "key: 'a'" + delta)->value(), kOdd);
  EXPECT_EQ(cistern_.Call(&CacheRpc::Increment, "key: 'b' ttl {seconds: 99}" + delta)->value(),
            kOdd);
}

TEST_F(ReadWriteTest, IncrementReportsWhatRedisRefuses) {
  redis_.Command("MSET", "text", "abc", "full", INT64_MAX);
  for (const std::string ttl : {"", " ttl {seconds: 99}"}) {
    EXPECT_THAT(cistern_.Call(&CacheRpc::Increment, "key: 'text'" + ttl),
                FailsWith("REDIS_ERROR", HasSubstr("not an integer")));
    EXPECT_THAT(cistern_.Call(&CacheRpc::Increment, "key: 'full'" + ttl),
                FailsWith("REDIS_ERROR", HasSubstr("overflow")));
  }
  EXPECT_EQ(redis_.Command("PTTL", "text"), -1);
}

TEST_F(ReadWriteTest, AnErrorFromRedisNamesTheCacheTheNodeAndTheCause) {
  redis_.Command("RPUSH", "list", "x");
  const auto outcome = cistern_.Get("list");
  EXPECT_THAT(outcome,
              FailsWith("REDIS_ERROR", AllOf(HasSubstr("default"), HasSubstr(redis_.address()),
                                             HasSubstr("wrong kind of value"))));
  EXPECT_EQ(outcome.redis_error, "WRONGTYPE");
  EXPECT_EQ(cistern_.Call(&CacheRpc::Set, "key: 'list' if_equal: 'x'").redis_error, "WRONGTYPE");
}

TEST_F(ReadWriteTest, AFullRedisStillServesReadsAndDeletes) {
  redis_.Command("SET", "a", "1");
  redis_.Command("CONFIG", "SET", "maxmemory", "1");
  EXPECT_THAT(cistern_.Set("b", "2"), FailsWith("REDIS_OUT_OF_MEMORY", HasSubstr("maxmemory")));
  EXPECT_THAT(cistern_.Call(&CacheRpc::Increment, "key: 'n' ttl {seconds: 99}"),
              FailsWith("REDIS_OUT_OF_MEMORY"));
  EXPECT_THAT(cistern_.Get("a"), Finds("1"));
  EXPECT_THAT(cistern_.Call(&CacheRpc::Delete, "key: 'a'"), Replies("deleted: true"));
}

TEST_F(ReadWriteTest, OneOfManyRacingWritesIsStored) {
  std::atomic<int> stored = 0;
  std::atomic<int> winner = -1;
  RunTogether(50, [&](int caller) {
    const std::string value = " value: '" + std::to_string(caller) + "'";
    if (!cistern_.Call(&CacheRpc::Set, "key: 'lock' if_absent: true" + value)->stored()) return;
    ++stored;
    winner = caller;
  });
  EXPECT_EQ(stored, 1);
  EXPECT_EQ(redis_.Command("GET", "lock"), std::to_string(winner));
}

TEST_F(ReadWriteTest, ConditionsOutliveAFlushOfScripts) {
  redis_.Command("SET", "a", "1");
  ASSERT_TRUE(cistern_.Call(&CacheRpc::Set, "key: 'a' value: '2' if_equal: '1'")->stored());
  redis_.Command("SCRIPT", "FLUSH");
  EXPECT_THAT(cistern_.Call(&CacheRpc::Batch, R"(operations: [
                  {increment {key: 'n'}}, {set {key: 'a' value: '3' if_equal: '2'}},
                  {get {key: 'a'}}, {increment {key: 'n'}}])"),
              Replies(R"(results: [{increment {value: 1}}, {set {stored: true}},
                                   {get {found: true value: '3'}}, {increment {value: 2}}])"));
  EXPECT_EQ(redis_.Command("GET", "n"), "2");
}

}  // namespace
}  // namespace cistern::test
