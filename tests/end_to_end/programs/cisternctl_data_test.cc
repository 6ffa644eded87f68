#include <string>
#include <vector>

#include "tests/end_to_end/programs/printed.h"
#include "tests/support/free_port.h"
#include "tests/support/service/fixtures.h"

namespace cistern::test {
namespace {

using testing::ContainsRegex;
using testing::MatchesRegex;
using CtlDataTest = ServiceFixture;

// `script` gives a command a terminal.
ProcessResult CtlOnTerminal(const CisternProcess& cistern, const std::string& words,
                            const std::string& typed = "") {
  const std::string command =
      "'" + BuiltProgram("cisternctl") + "' --address " + cistern.address() + " " + words;
  return RunProcess({"script", "-qec", command, "/dev/null"}, {.input = typed});
}

TEST_F(CtlDataTest, SetsAndGets) {
  EXPECT_THAT(cistern_.Ctl({"set", "greeting", "hello"}), Prints("OK\n"));
  EXPECT_EQ(redis_.Command("GET", "greeting"), "hello");
  EXPECT_THAT(cistern_.Ctl({"get", "greeting"}), Prints("hello"));
  EXPECT_THAT(cistern_.Ctl({"get", "greeting", "--json"}),
              Prints("{\"found\":true,\"value\":\"hello\"}\n"));
  EXPECT_THAT(cistern_.Ctl({"get", "other"}), Complains("not found: other\n", 1));
  EXPECT_THAT(cistern_.Ctl({"exists", "other"}), Prints("no\n", 1));
}

TEST_F(CtlDataTest, AnEmptyValueIsAValue) {
  EXPECT_THAT(cistern_.Ctl({"set", "a", ""}, {.input = "not this"}), Prints("OK\n"));
  EXPECT_THAT(cistern_.Ctl({"get", "a"}), Prints(""));
  EXPECT_THAT(cistern_.Ctl({"set", "a", "1", "--if-equal="}), Prints("OK\n"));
}

TEST_F(CtlDataTest, TenMegabytesOfAnyBytesComeBackExactly) {
  std::string value;
  for (size_t i = 0; i < 10'000'000; ++i) value += static_cast<char>(i % 257);
  ASSERT_THAT(cistern_.Ctl({"set", "big"}, {.input = value}), Prints("OK\n"));
  EXPECT_TRUE(cistern_.Ctl({"get", "big"}).out == value);
}

TEST_F(CtlDataTest, AFailedConditionExitsWithOne) {
  redis_.Command("SET", "a", "1");
  EXPECT_THAT(cistern_.Ctl({"set", "a", "2", "--if-absent"}), Prints(HasSubstr("not stored"), 1));
  EXPECT_THAT(cistern_.Ctl({"del", "a", "--if-equal", "2"}), Prints("deleted 0 keys\n", 1));
  EXPECT_THAT(cistern_.Ctl({"del", "a", "--if-equal", "1"}), Prints("deleted 1 key\n"));
}

TEST_F(CtlDataTest, ShowsAndChangesExpiry) {
  EXPECT_THAT(cistern_.Ctl({"incr", "n", "-3", "--ttl", "2d90m"}), Prints("-3\n"));
  EXPECT_THAT(cistern_.Ctl({"incr", "n"}), Prints("-2\n"));
  EXPECT_THAT(cistern_.Ctl({"ttl", "n"}), Prints("2d1h\n"));
  EXPECT_THAT(cistern_.Ctl({"expire", "n", "--persist"}), Prints("OK\n"));
  EXPECT_THAT(cistern_.Ctl({"ttl", "n"}), Prints("never\n"));
  EXPECT_EQ(cistern_.Ctl({"expire", "other", "1h"}).exit_status, 1);
}

TEST_F(CtlDataTest, ScansOneLineAKey) {
  redis_.Command("SET", "a\n\x1b[2J", "1");
  redis_.Command("HSET", "h", "f", "1");
  EXPECT_THAT(cistern_.Ctl({"scan", "a*"}), Prints("\"a\\n\\x1b[2J\"\n"));
  EXPECT_THAT(cistern_.Ctl({"scan", "a*", "--null"}), Prints(std::string("a\n\x1b[2J") + '\0'));
  EXPECT_THAT(cistern_.Ctl({"scan", "--type", "hash", "--json"}), Prints("{\"keys\":[\"h\"]}\n"));
  EXPECT_THAT(cistern_.Ctl({"scan", "--match", "z*", "--json"}), Prints("{\"keys\":[]}\n"));
}

TEST_F(CtlDataTest, DeletesByPatternOnlyWhenToldTo) {
  redis_.Command("EVAL", "for i = 1, 2500 do redis.call('SET', 's:' .. i, 1) end", 0);
  redis_.Command("SET", "keep", "1");
  EXPECT_EQ(cistern_.Ctl({"del", "--match", "s:*", "--dry-run"}).err, "would delete 2500 keys\n");
  EXPECT_THAT(cistern_.Ctl({"del", "keep", "keep", "absent", "--dry-run"}), Prints("keep\n"));
  EXPECT_THAT(cistern_.Ctl({"del", "--match", ""}), Complains(HasSubstr("--match is empty"), 2));
  EXPECT_EQ(redis_.Command("DBSIZE"), 2501);
  EXPECT_THAT(cistern_.Ctl({"del", "--match", "s:*"}), Prints("deleted 2500 keys\n"));
  EXPECT_EQ(redis_.Command("DBSIZE"), 1);
}

TEST_F(CtlDataTest, ExecutesAnyCommand) {
  EXPECT_THAT(cistern_.Ctl({"exec", "ZADD", "z", "-1", "[1,2]"}), Prints("1\n"));
  EXPECT_THAT(cistern_.Ctl({"exec", "--stdin", "ZADD", "z", "2"}, {.input = "b"}), Prints("1\n"));
  EXPECT_THAT(cistern_.Ctl({"exec", "ZRANGEBYSCORE", "z", "-inf", "+inf", "--json"}),
              Prints("{\"reply\":[\"[1,2]\",\"b\"]}\n"));
  EXPECT_THAT(cistern_.Ctl({"exec", "GET", "absent"}), Prints("", 1));
  EXPECT_THAT(cistern_.Ctl({"exec", "GET", "z"}),
              Complains(ContainsRegex("REDIS_ERROR: .*WRONGTYPE"), 3));
}

TEST_F(CtlDataTest, BadUsageNamesTheFlagAndChangesNothing) {
  const auto expect_refusal = [&](const std::vector<std::string>& words, const char* message) {
    EXPECT_THAT(cistern_.Ctl(words), Complains(HasSubstr(message), 2));
  };
  expect_refusal({"set", "a", "1", "--ttl", "30"}, "--ttl must be a duration");
  expect_refusal({"set", "a", "1", "--ttl", "1s", "--persist"}, "--ttl and --persist");
  expect_refusal({"set", "a", "two", "words"}, "words");
  expect_refusal({"incr", "a", "1.5"}, "DELTA must be a whole number");
  expect_refusal({"--all", "incr", "a"}, "--all is for admin commands");
  expect_refusal({"get"}, "KEY is required");
  EXPECT_EQ(redis_.Command("DBSIZE"), 0);
}

TEST_F(CtlDataTest, ErrorsGiveReasonAndCause) {
  const ProcessResult unknown = cistern_.Ctl({"--cache", "x\x1b[2J", "get", "a"});
  EXPECT_THAT(unknown, Complains(AllOf(HasSubstr("UNKNOWN_CACHE"), Not(HasSubstr("\x1b"))), 3));
  EXPECT_THAT(cistern_.Ctl({"--address", cistern_.admin_address(), "get", "a"}),
              Complains(HasSubstr("check --address and --admin-address"), 3));
  const std::string closed = "127.0.0.1:" + std::to_string(FreePort());
  EXPECT_THAT(cistern_.Ctl({"--address", closed, "get", "a"}),
              Complains(AllOf(HasSubstr(closed), HasSubstr("refused")), 3));
  EXPECT_THAT(cistern_.Ctl({"--timeout", "200ms", "exec", "BLPOP", "list", "0"}),
              Complains(ContainsRegex("DEADLINE_EXCEEDED|TIMEOUT"), 3));
}

TEST_F(CtlDataTest, ShellRunsATransactionOnOneConnection) {
  EXPECT_THAT(
      cistern_.Ctl(
          {"shell"},
          {.input = "# it's a comment\r\nMULTI\r\n\r\nSET 'a b' \"\\x00\"\nGET 'a b'\nEXEC"}),
      Prints("OK\nQUEUED\nQUEUED\n1) OK\n2) \"\\x00\"\n"));
}

TEST_F(CtlDataTest, AShellScriptStopsAtItsFirstError) {
  EXPECT_THAT(cistern_.Ctl({"shell"}, {.input = "INCR a\nLPOP a\nINCR a\n"}),
              Prints(MatchesRegex("\\(integer\\) 1\n\\(error\\) WRONGTYPE[^\n]*\n"), 3));
  EXPECT_THAT(cistern_.Ctl({"shell"}, {.input = "\nSET a \"open\nINCR a\n"}),
              Complains(ContainsRegex("line 2\n.*the closing \" is missing"), 2));
  EXPECT_EQ(redis_.Command("GET", "a"), "1");
}

TEST_F(CtlDataTest, SubscribePrintsEachMessage) {
  const Process subscriber =
      cistern_.StartCtl({"subscribe", "--pattern", "a*", "news", "--count", "2"});
  ASSERT_TRUE(WaitUntil([&] { return subscriber.err() == "subscribed\n"; })) << subscriber.err();
  redis_.Command("PUBLISH", "news", "hello");
  redis_.Command("PUBLISH", "ab", "\x1b[2J");
  EXPECT_THAT(subscriber.Result(), Prints("news\thello\nab\t\"\\x1b[2J\"\n"));
}

TEST_F(CtlDataTest, ATerminalGetsAValueEscaped) {
  redis_.Command("SET", "a", "x\x1b[2J\ry");
  EXPECT_THAT(CtlOnTerminal(cistern_, "get a"), Prints("x\\x1b[2J\\ry\r\n"));
  EXPECT_THAT(CtlOnTerminal(cistern_, "exec GET a"), Prints("\"x\\x1b[2J\\ry\"\r\n"));
}

TEST_F(CtlDataTest, ThePromptOutlivesARefusalExceptInATransaction) {
  EXPECT_THAT(CtlOnTerminal(cistern_, "shell", "SELECT 1\nGET 'a\nINCR a\nquit\n"),
              Prints(ContainsRegex("Now on connection.*not sent.*\\(integer\\) 1")));
  EXPECT_EQ(CtlOnTerminal(cistern_, "shell", "MULTI\nSELECT 1\nINCR a\nquit\n").exit_status, 3);
  EXPECT_EQ(redis_.Command("GET", "a"), "1");
}

}  // namespace
}  // namespace cistern::test
