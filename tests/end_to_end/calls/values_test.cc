#include <cstddef>
#include <random>
#include <string>

#include "tests/support/service/fixtures.h"

namespace cistern::test {
namespace {

std::string RandomBytes(std::size_t size, unsigned seed) {
  std::minstd_rand random(seed);
  std::string bytes(size, '\0');
  for (char& byte : bytes) byte = static_cast<char>(random());
  return bytes;
}

using ValuesTest = ServiceFixture;

TEST_F(ValuesTest, AnEmptyValueIsFound) {
  ASSERT_THAT(cistern_.Set("a", ""), Succeeds());
  EXPECT_THAT(cistern_.Get("a"), Finds(""));
  EXPECT_THAT(cistern_.Call(&CacheRpc::GetMany, "keys: 'a'"), Replies("results {found: true}"));
  EXPECT_THAT(cistern_.Call(&CacheRpc::Batch, "operations {get {key: 'a'}}"),
              Replies("results {get {found: true}}"));
  EXPECT_THAT(cistern_.Execute({"GET", "a"}), Replies("reply {bulk: ''}"));
  EXPECT_THAT(cistern_.Call(&CacheRpc::GetAndDelete, "key: 'a'"), Finds(""));
}

TEST_F(ValuesTest, KeysAndValuesAreAnyBytes) {
  const std::string key("k\0\x80 \r\n", 6);
  const std::string value("\xff\0\r\n+OK\r\n", 9);
  ASSERT_THAT(cistern_.Set(key, value), Succeeds());
  EXPECT_EQ(redis_.Command("GET", key), value);
  EXPECT_THAT(cistern_.Get(key), Finds(value));
  EXPECT_THAT(cistern_.Get("k"), Misses());
  EXPECT_EQ(cistern_.Open(&CacheRpc::Scan).Read()->keys(0), key);
  for (const std::string atomic : {"atomic: false", "atomic: true"}) {
    EXPECT_THAT(cistern_.Call(&CacheRpc::Batch, atomic + R"( operations: [
                    {set {key: '\000\200' value: '\200\000'}}, {get {key: '\000\200'}},
                    {delete {key: '\000\200' if_equal: '\200\000'}}])"),
                Replies(R"(results: [{set {stored: true}}, {get {found: true value: '\200\000'}},
                                     {delete {deleted: true}}])"));
  }
}

TEST_F(ValuesTest, TenMegabytes) {
  const std::string value = RandomBytes(10'000'000, 1);
  ASSERT_THAT(cistern_.Set("large", value), Succeeds());
  EXPECT_TRUE(redis_.Command("GET", "large") == value);
  EXPECT_TRUE(cistern_.Get("large")->value() == value);
}

TEST_F(ValuesTest, ABatchOfFiveMebibytes) {
  v1::BatchRequest writes;
  v1::GetManyRequest reads;
  for (int i = 0; i < 5; ++i) {
    v1::SetRequest& set = *writes.add_operations()->mutable_set();
    set.set_key(std::to_string(i));
    set.set_value(RandomBytes(std::size_t{1} << 20, i + 1));
    reads.add_keys(set.key());
  }
  ASSERT_EQ(cistern_.Call(&CacheRpc::Batch, writes)->failed_count(), 0);
  const auto read = cistern_.Call(&CacheRpc::GetMany, reads);
  ASSERT_THAT(read->results(), SizeIs(5));
  for (int i = 0; i < 5; ++i) {
    EXPECT_TRUE(read->results(i).value() == writes.operations(i).set().value()) << i;
  }
}

TEST(ConditionalWriteTest, FailsWhenRedisIsDown) {
  RedisServer redis;
  redis.Kill();
  const CisternProcess cistern(OneCache(redis.url()));
  for (const std::string condition : {"if_absent: true", "if_present: true", "if_equal: 'x'"}) {
    EXPECT_THAT(cistern.Call(&CacheRpc::Set, "key: 'a' " + condition),
                FailsWith("REDIS_UNREACHABLE"));
  }
  EXPECT_THAT(cistern.Call(&CacheRpc::Delete, "key: 'a' if_equal: 'x'"),
              FailsWith("REDIS_UNREACHABLE"));
  EXPECT_THAT(cistern.Call(&CacheRpc::GetMany, "keys: 'a'"), FailsWith("REDIS_UNREACHABLE"));
  EXPECT_THAT(cistern.Call(&CacheRpc::DeleteMany, "keys: 'a'"), FailsWith("REDIS_UNREACHABLE"));
  EXPECT_THAT(cistern.Open(&CacheRpc::Scan).Read(), FailsWith("REDIS_UNREACHABLE"));
}

}  // namespace
}  // namespace cistern::test
