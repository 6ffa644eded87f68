#include <string>

#include "tests/support/service/fixtures.h"

namespace cistern::test {
namespace {

auto IsInvalid(const std::string& field) { return FailsWith("INVALID_REQUEST", HasSubstr(field)); }

class BadInputTest : public ServiceFixture {
 protected:
  BadInputTest() { redis_.Command("SET", "a", "1"); }

  void TearDown() override {
    EXPECT_EQ(redis_.Info("rdb_changes_since_last_save"), "1") << "bad input changed something";
    EXPECT_THAT(cistern_.Get("a"), Finds("1"));
  }

  // Sends the same fields to each call that takes one key.
  void ExpectOfEveryKeyCall(const std::string& fields,
                            const testing::Matcher<const CallStatus&>& failure) {
    const std::string with_ttl = fields + " ttl {seconds: 5}";
    EXPECT_THAT(cistern_.Call(&CacheRpc::Get, fields), failure);
    EXPECT_THAT(cistern_.Call(&CacheRpc::Set, fields), failure);
    EXPECT_THAT(cistern_.Call(&CacheRpc::Delete, fields), failure);
    EXPECT_THAT(cistern_.Call(&CacheRpc::GetAndDelete, fields), failure);
    EXPECT_THAT(cistern_.Call(&CacheRpc::GetAndExpire, with_ttl), failure);
    EXPECT_THAT(cistern_.Call(&CacheRpc::Exists, fields), failure);
    EXPECT_THAT(cistern_.Call(&CacheRpc::Expire, with_ttl), failure);
    EXPECT_THAT(cistern_.Call(&CacheRpc::GetTtl, fields), failure);
    EXPECT_THAT(cistern_.Call(&CacheRpc::Increment, fields), failure);
  }
};

TEST_F(BadInputTest, AnEmptyKey) {
  ExpectOfEveryKeyCall("", IsInvalid("key"));
  EXPECT_THAT(cistern_.Call(&CacheRpc::GetMany, "keys: ['a', '']"), IsInvalid("key"));
  EXPECT_THAT(cistern_.Call(&CacheRpc::DeleteMany, "keys: ['a', '']"), IsInvalid("key"));
}

TEST_F(BadInputTest, AnUnknownCache) {
  const auto unknown = FailsWith("UNKNOWN_CACHE", HasSubstr("sesions"));
  ExpectOfEveryKeyCall("cache: 'sesions' key: 'a'", unknown);
  EXPECT_THAT(cistern_.Call(&CacheRpc::GetMany, "cache: 'sesions' keys: 'a'"), unknown);
  EXPECT_THAT(cistern_.Call(&CacheRpc::DeleteMany, "cache: 'sesions' keys: 'a'"), unknown);
  EXPECT_THAT(cistern_.Call(&CacheRpc::Batch, "cache: 'sesions' operations {set {key: 'a'}}"),
              unknown);
  EXPECT_THAT(cistern_.Execute({"DEL", "a"}, "sesions"), unknown);
  // Quoted whole, such a name would not fit in gRPC's trailers.
  EXPECT_THAT(cistern_.Get("a", std::string(100'000, 'x')), FailsWith("UNKNOWN_CACHE"));
}

TEST_F(BadInputTest, ABadTtl) {
  for (const std::string ttl : {"", "seconds: -1", "nanos: -1", "seconds: 1 nanos: -1",
                                "nanos: 2000000000", "seconds: 9223372036854775807"}) {
    SCOPED_TRACE(ttl);
    const std::string request = "key: 'a' ttl {" + ttl + "}";
    EXPECT_THAT(cistern_.Call(&CacheRpc::Set, request), IsInvalid("ttl"));
    EXPECT_THAT(cistern_.Call(&CacheRpc::Expire, request), IsInvalid("ttl"));
    EXPECT_THAT(cistern_.Call(&CacheRpc::GetAndExpire, request), IsInvalid("ttl"));
    EXPECT_THAT(cistern_.Call(&CacheRpc::Increment, request), IsInvalid("ttl"));
  }
}

TEST_F(BadInputTest, AMissingTtl) {
  EXPECT_THAT(cistern_.Call(&CacheRpc::Expire, "key: 'a'"), IsInvalid("ttl"));
  EXPECT_THAT(cistern_.Call(&CacheRpc::GetAndExpire, "key: 'a'"), IsInvalid("ttl"));
}

TEST_F(BadInputTest, OptionsThatConflict) {
  const auto set = [&](const std::string& options) {
    return cistern_.Call(&CacheRpc::Set, "key: 'a' " + options);
  };
  EXPECT_THAT(set("ttl {seconds: 5} keep_ttl: true"), IsInvalid("keep_ttl"));
  EXPECT_THAT(set("ttl {seconds: 5} persist: true"), IsInvalid("persist"));
  EXPECT_THAT(set("keep_ttl: true persist: true"), IsInvalid("persist"));
  EXPECT_THAT(set("if_absent: true if_present: true"), IsInvalid("if_absent"));
  EXPECT_THAT(set("if_absent: true if_equal: ''"), IsInvalid("if_equal"));
  EXPECT_THAT(set("if_present: true if_equal: '1'"), IsInvalid("if_equal"));
  EXPECT_THAT(cistern_.Call(&CacheRpc::Expire, "key: 'a' ttl {seconds: 5} persist: true"),
              IsInvalid("persist"));
}

class SizeLimitTest : public testing::Test {
 protected:
  RedisServer redis_;
  CisternProcess cistern_{OneCache(redis_.url(), kLongTimeouts,
                                   "limits: {max_message_size: 64KiB, max_batch_operations: 3}")};
};

TEST_F(SizeLimitTest, ARequestOverTheMessageSize) {
  const std::string value(70'000, 'x');
  EXPECT_THAT(cistern_.Set("a", value), FailsWith("TOO_LARGE", HasSubstr("65536")));
  auto stream = cistern_.Open(&CacheRpc::BatchStream);
  EXPECT_THAT(stream.Ask("operations {set {key: 'a' value: '" + value + "'}}")->results(),
              ElementsAre(IsError("TOO_LARGE")));
  EXPECT_THAT(stream.Ask("operations {get {key: 'a'}}"), Replies("results {get {}}"));
  EXPECT_THAT(cistern_.Get("a"), Misses());
}

TEST_F(SizeLimitTest, AReplyOverTheMessageSize) {
  redis_.Command("MSET", "large", std::string(70'000, 'x'), "half", std::string(40'000, 'x'));
  EXPECT_THAT(cistern_.Get("large"), FailsWith("TOO_LARGE", HasSubstr("max_message_size")));
  EXPECT_THAT(cistern_.Call(&CacheRpc::GetMany, "keys: ['half', 'half']"), FailsWith("TOO_LARGE"));
  EXPECT_THAT(
      cistern_.Call(&CacheRpc::Batch, "operations: [{get {key: 'large'}}, {increment {key: 'n'}}]")
          ->results(),
      ElementsAre(IsError("TOO_LARGE"), IsProto("increment {value: 1}")));
  EXPECT_THAT(cistern_.Call(&CacheRpc::GetAndDelete, "key: 'large'"),
              FailsWith("TOO_LARGE", HasSubstr("ran")));
  EXPECT_EQ(cistern_.Call(&AdminRpc::ListPools)->total().destroyed_count(), 0);
}

TEST_F(SizeLimitTest, TooManyOperations) {
  const auto too_many = FailsWith("TOO_LARGE", HasSubstr("max_batch_operations"));
  const std::string three = "operations: [{set {key: 'a'}}, {set {key: 'b'}}, {set {key: 'c'}}]";
  const std::string four = three + " operations {set {key: 'd'}}";
  EXPECT_THAT(cistern_.Call(&CacheRpc::Batch, four), too_many);
  EXPECT_THAT(cistern_.Call(&CacheRpc::GetMany, "keys: ['a', 'b', 'c', 'd']"), too_many);
  EXPECT_THAT(cistern_.Call(&CacheRpc::DeleteMany, "keys: ['a', 'b', 'c', 'd']"), too_many);
  auto stream = cistern_.Open(&CacheRpc::BatchStream);
  EXPECT_THAT(stream.Ask(four)->results(), AllOf(SizeIs(4), testing::Each(IsError("TOO_LARGE"))));
  EXPECT_EQ(redis_.Command("DBSIZE"), 0);
  EXPECT_EQ(stream.Ask(three)->failed_count(), 0);
}

}  // namespace
}  // namespace cistern::test
