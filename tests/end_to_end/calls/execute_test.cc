#include <string>
#include <vector>

#include "absl/strings/str_split.h"
#include "tests/support/service/fixtures.h"

namespace cistern::test {
namespace {

using ExecuteCallTest = ServiceFixture;

TEST_F(ExecuteCallTest, GivesEveryKindOfReply) {
  EXPECT_THAT(cistern_.Execute({"PING"}), Replies("reply {status: 'PONG'}"));
  EXPECT_THAT(cistern_.Execute({"hset", "h", "f", "v"}), Replies("reply {integer: 1}"));
  EXPECT_THAT(cistern_.Execute({"HGet", "h", "f"}), Replies("reply {bulk: 'v'}"));
  EXPECT_THAT(cistern_.Execute({"HGET", "h", "none"}), Replies("reply {nil: true}"));
  EXPECT_THAT(cistern_.Execute({"LPOP", "none", "2"}), Replies("reply {nil: true}"));
  EXPECT_THAT(cistern_.Execute({"SMEMBERS", "none"}), Replies("reply {array {}}"));
  EXPECT_THAT(cistern_.Execute({"EVAL", "return {1, {'a', false}, {err='MINE oops'}}", "0"}),
              Replies(R"(reply {array {items: [{integer: 1},
                  {array {items: [{bulk: 'a'}, {nil: true}]}}, {error: 'MINE oops'}]}})"));
}

TEST_F(ExecuteCallTest, OpensStreamsSortedSetsAndSubcommands) {
  EXPECT_THAT(cistern_.Execute({"XADD", "s", "1-1", "f", "v"}), Replies("reply {bulk: '1-1'}"));
  EXPECT_THAT(cistern_.Execute({"XGROUP", "CREATE", "s", "g", "0"}), Succeeds());
  EXPECT_THAT(cistern_.Execute({"ZADD", "z", "1", "a"}), Succeeds());
  EXPECT_THAT(cistern_.Execute({"ZUNION", "2", "z", "none"}),
              Replies("reply {array {items {bulk: 'a'}}}"));
  EXPECT_THAT(cistern_.Execute({"OBJECT", "ENCODING", "s"}), Replies("reply {bulk: 'stream'}"));
  EXPECT_THAT(cistern_.Execute({"PUBLISH", "news", "x"}), Replies("reply {integer: 0}"));
}

TEST_F(ExecuteCallTest, RunsALoadedScriptUntilItIsFlushed) {
  const std::string sha = cistern_.Execute({"SCRIPT", "LOAD", "return KEYS[1]"})->reply().bulk();
  EXPECT_THAT(cistern_.Execute({"EVALSHA", sha, "1", "a"}), Replies("reply {bulk: 'a'}"));
  redis_.Command("SCRIPT", "FLUSH");
  const auto flushed = cistern_.Execute({"EVALSHA", sha, "1", "a"});
  EXPECT_THAT(flushed, FailsWith("REDIS_ERROR"));
  EXPECT_EQ(flushed.redis_error, "NOSCRIPT");
}

TEST_F(ExecuteCallTest, NeverRetriesAScriptThatWroteAndThenFailed) {
  for (const std::string word :
       {"TRYAGAIN", "READONLY", "LOADING", "BUSY", "MOVED 1 127.0.0.1:1"}) {
    EXPECT_THAT(cistern_.Execute({"EVAL", "redis.call('INCR', KEYS[1]) return {err=ARGV[1]}", "1",
                                  word, word + " later"}),
                FailsWith("REDIS_ERROR"));
    EXPECT_EQ(redis_.Command("GET", word), "1") << word;
  }
}

TEST_F(ExecuteCallTest, ErrorTextThatIsLongOrNotUtf8StillArrives) {
  for (const std::string& text : {std::string("\xff\x80 \xfe"), std::string(100'000, 'E')}) {
    EXPECT_THAT(cistern_.Execute({"EVAL", "return {err=ARGV[1]}", "0", text}),
                FailsWith("REDIS_ERROR"));
    EXPECT_THAT(cistern_.Execute({"EVAL", "return {{err=ARGV[1]}, {ok=ARGV[1]}}", "0", text}),
                Succeeds());
  }
  EXPECT_THAT(cistern_
                  .Call(&CacheRpc::Batch, R"(operations: [
                  {execute {args: ['EVAL', 'return {err=ARGV[1]}', '0', '\377\200 \376']}},
                  {execute {args: '\377\200'}}])")
                  ->failed_count(),
              2);
}

TEST_F(ExecuteCallTest, AReplyNestedTooDeepFailsAlone) {
  const auto batch = cistern_.Call(&CacheRpc::Batch, R"(operations: [
      {increment {key: 'n'}},
      {execute {args: ['EVAL', 'local t = 1 for i = 1, 200 do t = {t} end return t', '0']}},
      {increment {key: 'n'}}])");
  EXPECT_THAT(batch->results(), ElementsAre(IsProto("increment {value: 1}"), IsError("TOO_LARGE"),
                                            IsProto("increment {value: 2}")));
}

TEST_F(ExecuteCallTest, NamesWhatIsWrongWithACommand) {
  EXPECT_THAT(cistern_.Execute({}), FailsWith("INVALID_REQUEST", HasSubstr("args")));
  for (const auto& args : std::vector<std::vector<std::string>>{{"NOSUCH", "a"},
                                                                {"HGET"},
                                                                {"OBJECT"},
                                                                {"EVAL", "return 1", "9", "a"},
                                                                {"EVAL", "return 1", "-1"},
                                                                {"XREAD", "BLOCK"},
                                                                {"BLPOP", "a", "soon"},
                                                                {""}}) {
    EXPECT_THAT(cistern_.Execute(args),
                testing::AnyOf(FailsWith("INVALID_REQUEST"), FailsWith("REDIS_ERROR")))
        << args[0];
  }
  EXPECT_THAT(cistern_.Execute({"NOSUCH"}).message, HasSubstr("NOSUCH"));
  EXPECT_THAT(cistern_.Get("a"), Misses());
}

// Runs a command whose arguments hold no space.
CallStatus ExecuteLine(const Client& client, const std::string& line) {
  return client.Execute(absl::StrSplit(line, ' '));
}

TEST(ExecutePolicyTest, RefusesWhatChangesAConnectionEvenIfAllowed) {
  RedisServer redis;
  const CisternProcess cistern(
      OneCache(redis.url(), "allow_commands: [CLIENT, SCRIPT, MONITOR, SYNC]"));
  for (const char* line :
       {"SELECT 1", "select 1", "AUTH x", "HELLO 3", "RESET", "QUIT", "CLIENT REPLY OFF",
        "CLIENT SETNAME x", "CLIENT TRACKING ON", "SCRIPT DEBUG YES", "MONITOR", "SYNC", "READONLY",
        "READWRITE", "ASKING", "UNSUBSCRIBE", "SSUBSCRIBE a"}) {
    if (ServerLacks(line)) continue;
    EXPECT_THAT(ExecuteLine(cistern, line), FailsWith("INVALID_REQUEST")) << line;
  }
  for (const char* line : {"MULTI", "EXEC", "DISCARD", "WATCH a", "UNWATCH", "WAIT 1 0"}) {
    EXPECT_THAT(ExecuteLine(cistern, line), FailsWith("INVALID_REQUEST", HasSubstr("Borrow")))
        << line;
  }
  for (const char* line : {"SUBSCRIBE a", "PSUBSCRIBE a"}) {
    EXPECT_THAT(ExecuteLine(cistern, line), FailsWith("INVALID_REQUEST", HasSubstr("Subscribe")))
        << line;
  }
  ASSERT_THAT(cistern.Set("a", "1"), Succeeds());
  EXPECT_EQ(redis.Command("GET", "a"), "1");
}

TEST_F(ExecuteCallTest, RefusesAdminAndDangerousCommands) {
  redis_.Command("SET", "a", "1");
  for (const char* line :
       {"FLUSHALL", "flushdb", "KEYS *", "SHUTDOWN NOSAVE", "CONFIG GET port",
        "config set timeout 1", "DEBUG SLEEP 0", "REPLICAOF NO ONE", "SWAPDB 0 1", "ACL SETUSER x",
        "CLIENT KILL ID 999", "SAVE", "FUNCTION FLUSH", "MOVE a 1", "COPY a b DB 1"}) {
    if (ServerLacks(line)) continue;
    EXPECT_THAT(ExecuteLine(cistern_, line), FailsWith("NOT_ALLOWED", HasSubstr("allow_commands")))
        << line;
  }
  EXPECT_EQ(redis_.Command("GET", "a"), "1");
}

TEST(ExecutePolicyTest, AllowCommandsLiftsTheRefusalOfJustThose) {
  RedisServer redis;
  const CisternProcess cistern(OneCache(redis.url(), "allow_commands: [flushdb, CONFIG GET, ACL]"));
  redis.Command("SET", "a", "1");
  for (const char* line : {"FLUSHDB", "config get port", "ACL USERS", "ACL LIST"}) {
    EXPECT_THAT(ExecuteLine(cistern, line), Succeeds()) << line;
  }
  EXPECT_EQ(redis.Command("DBSIZE"), 0);
  for (const char* line : {"FLUSHALL", "CONFIG SET timeout 1"}) {
    EXPECT_THAT(ExecuteLine(cistern, line), FailsWith("NOT_ALLOWED")) << line;
  }
}

}  // namespace
}  // namespace cistern::test
