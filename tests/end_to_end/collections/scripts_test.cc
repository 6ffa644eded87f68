// Named scripts, and the two that come with Cistern.

#include <atomic>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tests/end_to_end/programs/printed.h"
#include "tests/end_to_end/topologies/topology_fixtures.h"
#include "tests/support/service/multiplex_client.h"
#include "tests/support/temp_dir.h"

namespace cistern::test {
namespace {

class NamedScriptTest : public testing::Test {
 protected:
  static constexpr char kScripts[] = R"yaml(scripts:
  limit: {builtin: token_bucket, access: read}
  lock: {builtin: lock}
  push: {source: "return redis.call('RPUSH', KEYS[1], ARGV[1])"}
  store: {source: "redis.call('SET', KEYS[1], ARGV[1]) return ARGV[2] and redis.error_reply(ARGV[2])"}
)yaml";

  std::vector<std::int64_t> Run(const std::string& request) const {
    const auto outcome = cistern_.Call(&CacheRpc::RunScript, request);
    std::vector<std::int64_t> numbers;
    for (const v1::Value& item : outcome->reply().array().items())
      numbers.push_back(item.integer());
    return numbers;
  }
  std::vector<std::int64_t> Lock(const std::string& args) const {
    return Run("name: 'lock' keys: ['{job}', '{job}:fence'] args: " + args);
  }

  RedisServer redis_;
  CisternProcess cistern_{
      OneCache(redis_.url(), std::string(kLongTimeouts) + "near_cache: {}\n" + kScripts)};
};

TEST_F(NamedScriptTest, TheBucketGivesItsBurstOnceAndSaysWhenToComeBack) {
  const std::string take = "name: 'limit' keys: 'bucket' args: ['0.001', '20']";
  std::atomic<int> allowed = 0;
  RunTogether(40, [&](int /*caller*/) { allowed += static_cast<int>(Run(take).at(0)); });
  EXPECT_EQ(allowed, 20);
  EXPECT_THAT(Run(take), ElementsAre(0, 0, AllOf(testing::Gt(900'000), testing::Le(1'000'000))));
  EXPECT_NEAR(redis_.Command("TTL", "bucket").integer, 20'000, 100);

  // As if 3,500 seconds had passed.
  const auto counted_at = std::stoll(redis_.Command("HGET", "bucket", "at").text);
  redis_.Command("HSET", "bucket", "at", static_cast<std::int64_t>(counted_at - 3'500'000'000));
  EXPECT_THAT(Run(take + " args: '2'"), ElementsAre(1, 1, 0));
}

TEST_F(NamedScriptTest, TheLockHasOneOwnerAndARisingFence) {
  EXPECT_THAT(Lock("['acquire', 'a', '500000']"), ElementsAre(1, 500'000));
  EXPECT_THAT(Lock("['acquire', 'a', '500000']"), ElementsAre(1, 500'000));
  for (const char* theft : {"['acquire', 'b', '1']", "['renew', 'b', '1']", "['release', 'b']"}) {
    EXPECT_THAT(Lock(theft), ElementsAre(0, testing::Gt(400'000)));
  }
  EXPECT_THAT(Lock("['renew', 'a', '1']"), ElementsAre(1, 1));
  ASSERT_TRUE(WaitUntil([&] { return redis_.Command("EXISTS", "{job}") == 0; }));
  EXPECT_THAT(Lock("['renew', 'a', '500000']"), ElementsAre(0, 0));
  EXPECT_THAT(Lock("['acquire', 'b', '500000']"), ElementsAre(2, 500'000));
  EXPECT_THAT(Lock("['release', 'b']"), ElementsAre(2, 0));
  EXPECT_THAT(Lock("['acquire', 'a', '500000']"), ElementsAre(3, 500'000));
}

TEST_F(NamedScriptTest, BothRefuseBadArgumentsAndChangeNothing) {
  for (const char* args :
       {"[]", "['0', '5']", "['1', '5', '6']", "['nan', '5']", "['1', 'inf']", "['x', '5']"}) {
    EXPECT_THAT(
        cistern_.Call(&CacheRpc::RunScript, std::string("name: 'limit' keys: 'k' args: ") + args),
        FailsWith("REDIS_ERROR", HasSubstr("RATE BURST")));
  }
  for (const char* args :
       {"[]", "['acquire', 'a']", "['acquire', 'a', '0']", "['acquire', '', '5']",
        "['acquire', 'a', '1.5']", "['take', 'a', '5']"}) {
    EXPECT_THAT(cistern_.Call(&CacheRpc::RunScript,
                              std::string("name: 'lock' keys: ['a', 'b'] args: ") + args),
                FailsWith("REDIS_ERROR", HasSubstr("acquire OWNER")));
  }
  EXPECT_EQ(redis_.Command("DBSIZE"), 0);
}

TEST_F(NamedScriptTest, BothLeaveAnotherHashAlone) {
  redis_.Command("HSET", "session", "owner", "ada");
  for (const char* request : {"name: 'limit' keys: 'session' args: ['1000', '1']",
                              "name: 'lock' keys: ['session', 'f'] args: ['acquire', 'ada', '1']",
                              "name: 'lock' keys: ['session', 'f'] args: ['release', 'ada']"}) {
    EXPECT_THAT(cistern_.Call(&CacheRpc::RunScript, request),
                FailsWith("REDIS_ERROR", HasSubstr("holds a hash that is not a")));
  }
  EXPECT_EQ(redis_.Command("HLEN", "session"), 1);
  EXPECT_EQ(redis_.Command("PTTL", "session"), -1);
}

TEST_F(NamedScriptTest, BothUseOnlyTheirKeysAndTheDocumentedCommands) {
  redis_.Command("ACL", "SETUSER", "app", "on", ">secret", "~b", "~l", "~f", "+eval", "+time",
                 "+hmget", "+hset", "+pexpire", "+pttl", "+incr", "+del");
  const CisternProcess confined(
      OneCache("redis://app:secret@" + redis_.address(), std::string(kLongTimeouts) + kScripts));
  EXPECT_THAT(confined.Ctl({"script", "limit", "--key", "b", "5", "20", "--json"}),
              Prints("{\"reply\":[1,19,0]}\n"));
  EXPECT_THAT(
      confined.Ctl({"script", "lock", "--key", "l", "--key", "f", "acquire", "me", "90000"}),
      Prints("1\n90000\n"));
  EXPECT_THAT(confined.Ctl({"script", "lock", "--key", "l", "--key", "f", "release", "me"}),
              Prints("1\n0\n"));
}

TEST_F(NamedScriptTest, KeepsItsPlaceAmongOperationsThroughAScriptFlush) {
  MultiplexClient stream(cistern_);
  for (int i = 0; i < 50; ++i) {
    stream.Send("operations {run_script {name: 'push' keys: 'log' args: 'script'}}");
    stream.Send("operations {execute {args: ['RPUSH', 'log', 'command']}}");
    redis_.Command("SCRIPT", "FLUSH");
  }
  for (std::uint64_t i = 0; i < 100; i += 2)
    EXPECT_EQ(stream.Await(i).run_script().reply().integer(), i + 1);
}

TEST_F(NamedScriptTest, ItsWriteIsSeenAtOnceAndItsErrorSaysThatItMayHaveApplied) {
  ASSERT_TRUE(WaitUntil([&] {
    return cistern_.Get("k").ok() &&
           cistern_.Metrics().Sum("cistern_lookups_total", {{"result", "near_hit"}}) > 0;
  }));
  const auto failed = cistern_.Call(&CacheRpc::RunScript,
                                    "name: 'store' keys: 'k' args: ['v', 'LOADING not really']");
  EXPECT_THAT(failed, FailsWith("REDIS_ERROR"));
  EXPECT_TRUE(failed.may_have_applied);
  EXPECT_THAT(cistern_.Get("k"), Finds("v"));
  EXPECT_EQ(redis_.CommandCount("set"), 1);
  EXPECT_FALSE(cistern_.Call(&CacheRpc::Increment, "key: 'k'").may_have_applied);
}

TEST_F(NamedScriptTest, ACallerNeedsOnlyTheScriptsOwnAccess) {
  const TempDir directory;
  directory.Write("token", "reader-token-0123456789");
  const CisternProcess reader(OneCache(redis_.url(), std::string(kLongTimeouts) + kScripts,
                                       "clients: {reader: {token_file: " + directory.Path("token") +
                                           ", caches: {default: read}}}"),
                              {.client = {.token = "reader-token-0123456789"}});
  EXPECT_THAT(reader.Call(&CacheRpc::RunScript, "name: 'limit' keys: 'k' args: ['1', '1']"),
              Succeeds());
  EXPECT_THAT(reader.Call(&CacheRpc::RunScript, "name: 'push' keys: 'log' args: 'v'"),
              FailsWith("NOT_ALLOWED", HasSubstr("the script push needs write")));
}

TEST_F(NamedScriptTest, AFileIsReloadedAndABadOneKeepsTheLastGood) {
  const TempDir directory;
  const std::string file =
      directory.Write("version.lua", "\xEF\xBB\xBF-- From a text editor.\r\nreturn 1\r\n");
  const CisternProcess cistern(
      OneCache(redis_.url(),
               std::string(kLongTimeouts) + "scripts: {version: {source_file: " + file + "}}"));
  const auto version = [&] {
    return cistern.Call(&CacheRpc::RunScript, "name: 'version'")->reply().integer();
  };
  EXPECT_EQ(version(), 1);
  directory.Write("version.lua", "return 2");
  EXPECT_TRUE(WaitUntil([&] { return version() == 2; }));
  directory.Write("version.lua", "\n");
  EXPECT_TRUE(cistern.WaitForLog("the script is empty"));
  EXPECT_EQ(version(), 2);
}

TEST(ScriptSettingsTest, AMistakeIsNamed) {
  const TempDir directory;
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"{source_file: absent.lua}", "absent.lua"},
      {"{}", "needs source or source_file or builtin"},
      {"{source: 'return 1', builtin: lock}", "only one of"},
      {"{builtin: mutex}", "token_bucket, lock"},
      {"{source: 'return 1', access: script}", "read, write"},
      {"{source: '" + std::string(70'000, 'x') + "'}", "65536 bytes"}};
  for (const auto& [script, cause] : cases) {
    const std::string file = directory.Write(
        "cistern.yaml", OneCache("redis://127.0.0.1", "scripts: {mine: " + script + "}"));
    const ProcessResult checked =
        Process({BuiltProgram("cistern"), "--config", file, "--check-config"}).Result();
    EXPECT_NE(checked.exit_status, 0);
    EXPECT_THAT(checked.err, AllOf(HasSubstr("scripts.mine"), HasSubstr(cause)));
  }
}

TEST(ScriptInClusterTest, GoesToItsKeysAndRefusesTwoSlots) {
  const RedisCluster cluster;
  const CisternProcess cistern(
      CacheOn(cluster, std::string(kLongTimeouts) + "scripts: {lock: {builtin: lock}}"));
  for (const std::string tag : {"a", "b", "c"}) {
    EXPECT_THAT(cistern.Call(&CacheRpc::RunScript,
                             absl::StrCat("name: 'lock' args: ['acquire', 'me', '9'] keys: ['{",
                                          tag, "}', '{", tag, "}:fence']")),
                Replies("reply {array {items {integer: 1} items {integer: 9}}}"));
  }
  EXPECT_THAT(cistern.Call(&CacheRpc::RunScript, "name: 'lock' keys: ['a', 'b']"),
              FailsWith("INVALID_REQUEST", HasSubstr("hash tag")));
}

}  // namespace
}  // namespace cistern::test
