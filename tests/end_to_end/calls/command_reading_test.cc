#include <string>
#include <vector>

#include "tests/support/service/fixtures.h"

namespace cistern::test {
namespace {

using std::string_literals::operator""s;

// Two caches on one Redis. The default caller has `write` access to that on database 0.
class CommandReadingTest : public testing::Test {
 protected:
  std::string Yaml() const {
    return OneCache(redis_.url(), kLongTimeouts + "allow_commands: [SORT, MIGRATE]"s,
                    "clients:\n  writer: {token_file: " + files_.Write("writer", "writer-secret") +
                        ", caches: {default: write}}\n  reader: {token_file: " +
                        files_.Write("reader", "reader-secret") + ", caches: {default: read}}") +
           "  other: {url: '" + redis_.url() + "/1'}\n";
  }

  TempDir files_;
  RedisServer redis_;
  CisternProcess cistern_{Yaml(), {.client = {.token = "writer-secret"}}};
};

TEST_F(CommandReadingTest, NoSpellingOfAnOptionReachesAnotherDatabase) {
  redis_.Command("SET", "x", "mine");
  for (const std::string& option : {"DB"s, "db"s, "DB\0"s, "dB\0junk"s}) {
    EXPECT_THAT(cistern_.Execute({"COPY", "x", "price", option, "1", "REPLACE"}),
                FailsWith("NOT_ALLOWED"));
  }
  EXPECT_THAT(cistern_.Execute(
                  {"MIGRATE", "127.0.0.1", std::to_string(redis_.port()), "x", "1", "10", "COPY"}),
              FailsWith("NOT_ALLOWED"));
  EXPECT_EQ(redis_.Info("db1"), "");
}

TEST_F(CommandReadingTest, NoSpellingOfBlockGetsIntoABatch) {
  EXPECT_THAT(cistern_
                  .Call(&CacheRpc::Batch, R"(operations {execute {
                        args: ['XREAD', 'block\0', '0', 'STREAMS', 'jobs', '$']}})")
                  ->results(),
              ElementsAre(IsError("INVALID_REQUEST")));
}

TEST_F(CommandReadingTest, ARepeatedOptionThatNamesAKeyChangesNothing) {
  redis_.Command("GEOADD", "g", 0, 0, "here");
  EXPECT_THAT(cistern_.Execute({"GEORADIUS", "g", "0", "0", "1", "km", "STORE", "a", "STORE", "b"}),
              FailsWith("INVALID_REQUEST", HasSubstr("STORE")));
  EXPECT_THAT(cistern_.Execute({"SORT", "g", "ALPHA", "STORE", "a", "store\0"s, "b"}),
              FailsWith("INVALID_REQUEST", HasSubstr("STORE")));
  EXPECT_EQ(redis_.Command("DBSIZE"), 1);
  EXPECT_THAT(cistern_.Execute({"GEORADIUS", "g", "0", "0", "1", "km", "STORE", "a"}),
              Replies("reply {integer: 1}"));
}

TEST_F(CommandReadingTest, ACommandThatRedisAnswersTwiceShiftsNoReply) {
  redis_.Command("MSET", "a", "1", "b", "2");
  EXPECT_THAT(cistern_
                  .Call(&CacheRpc::Batch, R"(operations: [
                        {execute {args: ['SET', 'a', '0', 'GET', 'IFDEQ', 'junk']}},
                        {execute {args: ['SET', 'IFDEQ', 'IFDEQ', 'GET']}}, {get {key: 'b'}}])")
                  ->results(),
              ElementsAre(IsError("INVALID_REQUEST"), IsProto("execute {reply {nil: true}}"),
                          IsProto("get {found: true value: '2'}")));
}

TEST_F(CommandReadingTest, AReaderMayRunATransactionOfReads) {
  redis_.Command("SET", "a", "1");
  const Client reader = cistern_.NewClient({.token = "reader-secret"});
  auto stream = reader.Open(&CacheRpc::Borrow);
  ASSERT_THAT(stream.Ask("args: 'MULTI'"), Succeeds());
  ASSERT_THAT(stream.Ask("args: ['GET', 'a']"), Succeeds());
  EXPECT_THAT(stream.Ask("args: 'EXEC'")->reply(), IsProto("array {items {bulk: '1'}}"));

  ASSERT_THAT(stream.Ask("args: 'MULTI'"), Succeeds());
  EXPECT_THAT(stream.Ask("args: ['SET', 'a', '2']"), FailsWith("NOT_ALLOWED"));
  EXPECT_EQ(redis_.Command("GET", "a"), "1");
}

using LostExecTest = RelayedFixture;

TEST_F(LostExecTest, HasAnUnknownOutcomeOnlyIfAWriteWasQueued) {
  for (const auto& [queued, reason] :
       {std::pair{"['GET', 'a']"s, "REDIS_UNREACHABLE"}, {"['INCR', 'a']"s, "OUTCOME_UNKNOWN"}}) {
    auto stream = cistern_.Open(&CacheRpc::Borrow);
    ASSERT_THAT(stream.Ask("args: 'MULTI'"), Succeeds());
    ASSERT_THAT(stream.Ask("args: " + queued), Succeeds());
    const std::int64_t before = redis_.CommandCount("exec");
    relay_.Hold(Relay::kReplies, "EXEC");
    ASSERT_TRUE(stream.Write("args: 'EXEC'"));
    ASSERT_TRUE(WaitUntil([&] { return redis_.CommandCount("exec") > before; }));
    relay_.Cut();
    relay_.Release(Relay::kReplies);
    EXPECT_THAT(stream.Read(), FailsWith(reason));
  }
}

using DeepReplyTest = ServiceFixture;

TEST_F(DeepReplyTest, CommandDocsArrives) {
  SKIP_ON_REDIS_6("COMMAND DOCS");
  EXPECT_EQ(cistern_.Execute({"COMMAND", "DOCS"})->reply().array().items_size(),
            2 * redis_.Command("COMMAND").items.size());
  EXPECT_THAT(cistern_.Ctl({"exec", "COMMAND", "DOCS", "XADD"}).out, HasSubstr("MAXLEN"));
}

TEST_F(DeepReplyTest, TheDeepestAllowedCanBeReadByCallers) {
  const auto nesting = [](int depth) {
    return "local t = 7 for i = 1, " + std::to_string(depth) + " do t = {t} end return t";
  };
  const auto batch = cistern_.Call(
      &CacheRpc::Batch, "operations {execute {args: ['EVAL', '" + nesting(32) + "', '0']}}");
  const v1::Value* value = &batch->results(0).execute().reply();
  for (int depth = 0; depth < 32; ++depth) {
    ASSERT_EQ(value->array().items_size(), 1);
    value = &value->array().items(0);
  }
  EXPECT_EQ(value->integer(), 7);
  EXPECT_THAT(cistern_.Ctl({"--json", "exec", "EVAL", nesting(32), "0"}).out, HasSubstr("7"));
  EXPECT_THAT(cistern_.Execute({"EVAL", nesting(33), "0"}),
              FailsWith("TOO_LARGE", HasSubstr("32")));
}

class UndescribedCommandTest : public testing::Test {
 protected:
  RedisServer redis_{{.arguments = {"--loadmodule", BuiltProgram("later-commands.so")}}};
  CisternProcess cistern_{OneCache(redis_.url(), kLongTimeouts)};
};

TEST_F(UndescribedCommandTest, ABlockingTimeSeriesReadHoldsUpNobody) {
  auto blocked = cistern_.Open(&CacheRpc::Borrow);
  ASSERT_TRUE(blocked.Write("args: ['TS.READ', 'a', '$', 'BLOCK', '0', '1']"));
  const Process caller = cistern_.StartCtl({"exec", "TS.READ", "a", "$", "block", "0", "1"});
  ASSERT_TRUE(WaitUntil([&] { return redis_.Info("blocked_clients") == "2"; }));
  EXPECT_THAT(redis_.Clients("cistern:default:exclusive"), SizeIs(2));
  EXPECT_THAT(cistern_
                  .Call(&CacheRpc::Batch, R"(operations: [
                        {execute {args: ['TS.READ', 'block', '0']}},
                        {execute {args: ['TS.READ', 'a', '0', 'BLOCK', '5', '1']}}])")
                  ->results(),
              ElementsAre(IsProto("execute {reply {integer: 0}}"), IsError("INVALID_REQUEST")));
}

TEST_F(UndescribedCommandTest, NoCallerSeesTheFieldsetsOfAnother) {
  EXPECT_THAT(cistern_.Execute({"HIMPORT", "PREPARE", "u", "name"}),
              FailsWith("INVALID_REQUEST", HasSubstr("Borrow")));
  for (int borrower = 0; borrower < 2; ++borrower) {
    auto stream = cistern_.Open(&CacheRpc::Borrow);
    EXPECT_EQ(stream.Ask("args: ['HIMPORT', 'PREPARE', 'u', 'name']")->reply().integer(), 1);
    EXPECT_EQ(stream.Ask("args: ['HIMPORT', 'SET', 'k', 'u', 'x']")->reply().integer(), 2);
    ASSERT_THAT(stream.Finish(), Succeeds());
    ASSERT_TRUE(WaitUntil([&] { return redis_.Clients("cistern:default:exclusive").empty(); }));
  }
}

TEST(HangUpCommandTest, NeverReachesASharedConnection) {
  RedisServer redis;
  const CisternProcess cistern(OneCache(redis.url()));
  for (const char* name : {"POST", "HOST:"}) {
    EXPECT_THAT(cistern.Execute({name}), FailsWith(IsRedis6() ? "INVALID_REQUEST" : "REDIS_ERROR"));
  }
}

}  // namespace
}  // namespace cistern::test
