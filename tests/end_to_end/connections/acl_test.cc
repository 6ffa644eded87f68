#include <functional>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "tests/support/service/fixtures.h"
#include "tests/support/wait.h"

namespace cistern::test {
namespace {

// A row of the table of ACLs in docs/api.md.
struct AclFeature {
  std::string name;
  std::string commands;
  std::function<CallStatus(const Client&, const std::string& cache_field)> use;
  std::string database = "0";
};

template <typename Rpc>
auto Calling(Rpc rpc, const std::string& fields) {
  return [=](const Client& client, const std::string& cache_field) -> CallStatus {
    if constexpr (requires { client.Call(rpc); }) {
      return client.Call(rpc, cache_field + fields);
    } else {
      return client.Open(rpc, cache_field + fields).Read();
    }
  };
}

std::vector<AclFeature> AclFeatures() {
  const std::string ttl = " ttl {seconds: 99}";
  return {
      {"Get", "get", Calling(&CacheRpc::Get, "key: 'a'")},
      {"GetMany", "mget", Calling(&CacheRpc::GetMany, "keys: 'a'")},
      {"Set", "set", Calling(&CacheRpc::Set, "key: 'a' if_present: true" + ttl)},
      {"SetIfEqual", "eval get set", Calling(&CacheRpc::Set, "key: 'a' if_equal: '1'")},
      {"Delete", "del", Calling(&CacheRpc::Delete, "key: 'a'")},
      {"DeleteIfEqual", "eval get del", Calling(&CacheRpc::Delete, "key: 'a' if_equal: '1'")},
      {"DeleteMany", "del", Calling(&CacheRpc::DeleteMany, "keys: 'a'")},
      {"GetAndDelete", "getdel", Calling(&CacheRpc::GetAndDelete, "key: 'a'")},
      {"GetAndExpire", "getex", Calling(&CacheRpc::GetAndExpire, "key: 'a'" + ttl)},
      {"Exists", "exists", Calling(&CacheRpc::Exists, "key: 'a'")},
      {"Expire", "pexpire", Calling(&CacheRpc::Expire, "key: 'a'" + ttl)},
      {"Persist", "persist pttl", Calling(&CacheRpc::Expire, "key: 'a' persist: true")},
      {"GetTtl", "pttl", Calling(&CacheRpc::GetTtl, "key: 'a'")},
      {"Increment", "incrby", Calling(&CacheRpc::Increment, "key: 'a'")},
      {"IncrementWithTtl", "multi exec set incrby",
       Calling(&CacheRpc::Increment, "key: 'a'" + ttl)},
      {"AtomicBatch", "multi exec incrby",
       Calling(&CacheRpc::Batch, "atomic: true operations {increment {key: 'a'}}")},
      {"Scan", "scan", Calling(&CacheRpc::Scan, "")},
      {"Execute", "command strlen", Calling(&CacheRpc::Execute, "args: ['STRLEN', 'a']")},
      {"Database", "select get", Calling(&CacheRpc::Get, "key: 'a'"), "1"},
  };
}

// Adds a user with these rules, and gives the lines of a cache of the same name that logs in as it.
std::string CacheOfUser(RedisServer& redis, const std::string& user, const std::string& rules,
                        const std::string& database = "0") {
  const std::vector<std::string> command =
      absl::StrSplit("ACL SETUSER " + user + " on >secret " + rules, ' ');
  EXPECT_EQ(redis.Run(command), "OK");
  return absl::StrCat("  ", user, ": {url: 'redis://", user, ":secret@", redis.address(), "/",
                      database, "'}\n");
}

class SmallestAclTest : public testing::TestWithParam<AclFeature> {};

INSTANTIATE_TEST_SUITE_P(Features, SmallestAclTest, testing::ValuesIn(AclFeatures()),
                         [](const auto& feature) { return feature.param.name; });

TEST_P(SmallestAclTest, IsEnoughAndEachCommandIsMissed) {
  const AclFeature& feature = GetParam();
  const std::vector<std::string> commands = absl::StrSplit(feature.commands, ' ');
  std::string rules = "~*";
  for (const std::string& command : commands) rules += " +" + command;
  RedisServer redis;
  std::string yaml = "caches:\n" + CacheOfUser(redis, "full", rules, feature.database);
  for (const std::string& command : commands) {
    yaml +=
        CacheOfUser(redis, "no-" + command, absl::StrCat(rules, " -", command), feature.database);
  }
  redis.Command("SET", "a", "1");
  const CisternProcess cistern(yaml);

  for (const std::string& command : commands) {
    const CallStatus denied = feature.use(cistern, "cache: 'no-" + command + "' ");
    EXPECT_THAT(denied, FailsWith("REDIS_ERROR")) << command;
    // Redis 7.0 does not say which command of a script it denied.
    EXPECT_THAT(absl::AsciiStrToLower(denied.message),
                testing::AnyOf(HasSubstr("'" + command + "'"), HasSubstr("script")));
    EXPECT_EQ(redis.Command("GET", "a"), "1") << "without " << command;
  }
  EXPECT_THAT(feature.use(cistern, "cache: 'full' "), Succeeds());
}

TEST(ManagedRedisTest, ServesWithoutClientInfoConfigOrRole) {
  RedisServer redis;
  const CisternProcess cistern("caches:\n" +
                               CacheOfUser(redis, "managed", "~* +@all -@dangerous -client"));
  for (const AclFeature& feature : AclFeatures()) {
    redis.Command("SET", "a", "1");
    EXPECT_THAT(feature.use(cistern, "cache: 'managed' "), Succeeds()) << feature.name;
  }
  EXPECT_TRUE(WaitUntil([&] {
    return testing::Value(cistern.Call(&AdminRpc::GetServerInfo)->DebugString(),
                          HasSubstr("NOPERM"));
  }));
  EXPECT_EQ(cistern.Metrics().Sum("cistern_redis_up"), 1);
}

TEST(ManagedRedisTest, ServesWhenThoseCommandsDoNotExist) {
  const RedisServer redis({.config = "rename-command CLIENT ''\nrename-command INFO ''\n"
                                     "rename-command CONFIG ''\nrename-command HELLO ''"});
  const CisternProcess cistern(OneCache(redis.url()));
  EXPECT_THAT(cistern.Set("a", "1"), Succeeds());
  EXPECT_THAT(cistern.Execute({"STRLEN", "a"}), Replies("reply {integer: 1}"));
}

TEST(ManagedRedisTest, AKeyOutsideTheUsersPatternsFailsAlone) {
  RedisServer redis;
  const CisternProcess cistern("caches:\n" + CacheOfUser(redis, "shop", "~shop:* +@read +@write"));
  const auto batch = cistern.Call(&CacheRpc::Batch, R"(cache: 'shop' operations: [
      {set {key: 'bank:1'}}, {set {key: 'shop:1'}}, {delete {key: 'shop:1'}}])");
  ASSERT_THAT(batch->results(), ElementsAre(IsError("REDIS_ERROR"), IsProto("set {stored: true}"),
                                            IsProto("delete {deleted: true}")));
  EXPECT_EQ(batch->results(0).error().redis_error(), "NOPERM");
}

}  // namespace
}  // namespace cistern::test
