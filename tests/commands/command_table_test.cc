#include <chrono>
#include <optional>
#include <tuple>

#include "base/errors.h"
#include "tests/commands/table_fixture.h"

namespace cistern::test {
namespace {

using redis::Nature;
using Scope = redis::CommandInfo::Scope;
using std::chrono::milliseconds;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

// Each test runs on the server's table, and on that table cut down to what Redis 6 gives.
class CommandTableTest : public TableFixture, public testing::WithParamInterface<bool> {
 protected:
  CommandTableTest() {
    if (!GetParam()) return;
    redis::Reply old = reply_;
    for (redis::Reply& command : old.items) command.items.resize(7);
    Load(old);
  }
};

INSTANTIATE_TEST_SUITE_P(, CommandTableTest, testing::Bool(),
                         [](const auto& test) { return test.param ? "Redis6" : "AsServed"; });

TEST_P(CommandTableTest, FindsTheKeysThatRedisFinds) {
  for (const char* line : {
           "GET a",
           "mset a 1 b 2",
           "MGET a b c",
           "BLPOP a b 0",
           "RENAME a b",
           "BITOP AND d a b",
           "EVAL s 2 a b c",
           "EVALSHA s 1 a b",
           "ZUNION 2 a b WEIGHTS 1 2",
           "MEMORY USAGE a",
           "ZUNIONSTORE d 2 a b WEIGHTS 1 2",
           "XREAD COUNT 1 STREAMS a b 0 0",
           "XREAD STREAMS streams block 0 0",
           "XREADGROUP GROUP streams streams STREAMS a >",
           "SORT a",
           "SORT a BY store GET store LIMIT 0 1",
           "SORT a LIMIT 0 1 store c",
           "GEORADIUS a 1 2 3 km STORE b",
           "GEORADIUSBYMEMBER a store 3 km STOREDIST b",
           "MIGRATE h 1 a 0 10",
           "MIGRATE h 1  0 10 AUTH keys KEYS a b",
           "COPY a b REPLACE",
       }) {
    // Redis 6.2's own GETKEYS takes this password for the option.
    if (IsRedis6() && std::string_view(line).find("AUTH keys") != std::string_view::npos) continue;
    std::vector<std::string> expected;
    for (const RedisReply& key : redis_.Run(Split(std::string("COMMAND GETKEYS ") + line)).items) {
      expected.push_back(key.text);
    }
    ASSERT_FALSE(expected.empty()) << line;
    EXPECT_THAT(Describe(line).keys, testing::UnorderedElementsAreArray(expected)) << line;
  }
}

TEST_P(CommandTableTest, FindsNoKeysWhereThereAreNoneOrTheCountIsWrong) {
  for (const char* line : {"PING", "PUBLISH a b", "EVAL s 0 a", "EVAL s -1 a", "EVAL s 2 a",
                           "EVAL s x a", "EVAL s 2147483647 a", "EVAL s 99999999999999999999 a"}) {
    EXPECT_THAT(Describe(line).keys, IsEmpty()) << line;
  }
}

TEST_P(CommandTableTest, ReadsTheBlockTimeFromTheArguments) {
  const std::pair<const char*, std::optional<Duration>> cases[] = {
      {"GET a", std::nullopt},
      {"BLPOP a b 1.5", milliseconds(1500)},
      {"BLMOVE a b LEFT LEFT 2", milliseconds(2000)},
      {"BLMPOP 3 1 a LEFT", milliseconds(3000)},
      {"WAIT 1 250", milliseconds(250)},
      {"XREAD block 1 STREAMS a $", milliseconds(1)},
      {"XREAD BLOCK 5 BLOCK 7 STREAMS a $", milliseconds(7)},
      {"XREAD STREAMS a $", std::nullopt},
      {"XREAD STREAMS block a 0 0", std::nullopt},
      {"XREADGROUP GROUP block 5 STREAMS a >", std::nullopt},
      {"XREAD BLOCK 0 STREAMS a $", kOff},
      {"BLPOP a 0", kOff},
      {"BLPOP a 0.0001", kOff},
      {"BLPOP a soon", kOff},
      {"BLPOP a 1e300", kOff},
      {"BLPOP a nan", kOff},
      {"BLPOP a -1", kOff},
  };
  for (const auto& [line, block] : cases) {
    if (ServerLacks(line)) continue;
    EXPECT_EQ(Describe(line).block, block) << line;
  }
}

TEST_P(CommandTableTest, KnowsWhatACommandNeedsOfItsConnection) {
  const auto expect = [&](Scope scope, std::initializer_list<const char*> lines) {
    for (const char* line : lines) {
      if (ServerLacks(line)) continue;
      EXPECT_EQ(Describe(line).scope, scope) << line;
    }
  };
  expect(Scope::kAny, {"PING", "PUBLISH a b", "CLIENT ID", "SCRIPT LOAD s", "BLPOP a 0"});
  expect(Scope::kSession, {"MULTI", "EXEC", "DISCARD", "WATCH a", "UNWATCH", "WAIT 1 0"});
  expect(Scope::kSubscribe, {"SUBSCRIBE a", "PSUBSCRIBE a", "SSUBSCRIBE a", "UNSUBSCRIBE"});
  expect(Scope::kNever, {"AUTH a", "HELLO", "SELECT 1", "RESET", "QUIT", "MONITOR", "SYNC",
                         "ASKING", "READONLY", "client reply off", "CLIENT SETNAME a",
                         "CLIENT TRACKING ON", "CLIENT NO-EVICT ON", "script debug yes"});
}

TEST_P(CommandTableTest, TellsReadsFromWritesAndScripts) {
  const auto expect = [&](Nature nature, std::initializer_list<const char*> lines) {
    for (const char* line : lines) {
      if (ServerLacks(line)) continue;
      EXPECT_EQ(Describe(line).nature, nature) << line;
    }
  };
  expect(Nature::kRead, {"GET a", "HGETALL a", "PING", "TIME", "XREAD STREAMS a 0", "CONFIG GET a",
                         "PUBSUB CHANNELS", "EXEC", "CLUSTER COUNTKEYSINSLOT 1"});
  expect(Nature::kWrite, {"SET a 1", "GETEX a", "PUBLISH a b", "SORT a", "CONFIG SET a b",
                          "XREADGROUP GROUP g c STREAMS a >"});
  expect(Nature::kScript, {"EVAL s 0", "EVAL_RO s 0", "EVALSHA_RO s 0", "FCALL_RO f 0",
                           "SCRIPT LOAD s", "FUNCTION LOAD s"});
}

TEST_P(CommandTableTest, MarksWhatIsDangerousOrReachesFurther) {
  for (const char* line : {"KEYS *", "INFO", "SORT a", "FLUSHDB", "SHUTDOWN", "FUNCTION FLUSH"}) {
    if (ServerLacks(line)) continue;
    EXPECT_TRUE(Describe(line).dangerous) << line;
    EXPECT_FALSE(Describe(line).other_database) << line;
  }
  for (const char* line :
       {"MOVE a 1", "COPY a b db 1", "SWAPDB 0 1", "FLUSHALL", "MIGRATE h 1 a 1 10"}) {
    EXPECT_TRUE(Describe(line).dangerous && Describe(line).other_database) << line;
  }
  for (const char* line : {"GET a", "COPY db db", "COPY a b REPLACE", "EVAL s 0"}) {
    EXPECT_FALSE(Describe(line).dangerous || Describe(line).other_database) << line;
  }
  for (const char* line : {"FLUSHDB", "FLUSHALL", "SWAPDB 0 1"}) {
    EXPECT_TRUE(Describe(line).writes_all_keys) << line;
  }
  for (const char* line : {"SET a 1", "PUBLISH a b", "ZUNIONSTORE a 1 b", "SCRIPT FLUSH"}) {
    EXPECT_FALSE(Describe(line).writes_all_keys) << line;
  }
}

TEST_P(CommandTableTest, ReadsAnOptionOnlyUpToANul) {
  using std::string_literals::operator""s;
  EXPECT_FALSE(TryDescribe("SCRIPT DEBUG\0 YES"s).ok());
  EXPECT_TRUE(Describe("COPY a b DB\0 1"s).other_database);
  EXPECT_THAT(Describe("SORT a store\0x b"s).keys, ElementsAre("a", "b"));
  EXPECT_THAT(Describe("SORT a GET\0 store ALPHA"s).keys, ElementsAre("a"));
  const redis::CommandInfo read = Describe("XREAD BLOCK\0 0 STREAMS\0 a $"s);
  EXPECT_THAT(read.keys, ElementsAre("a"));
  EXPECT_EQ(read.block, kOff);
}

TEST_P(CommandTableTest, RefusesARepeatedOptionThatNamesAKey) {
  for (const char* line : {"SORT a STORE b store c", "GEORADIUS g 0 0 1 km STORE a STORE b",
                           "GEORADIUSBYMEMBER g m 1 km STOREDIST a ASC STOREDIST b"}) {
    const absl::Status status = TryDescribe(line).status();
    EXPECT_EQ(ReasonOf(status), Reason::kInvalidRequest) << line;
    EXPECT_THAT(std::string(MessageOf(status)), HasSubstr("only once")) << line;
  }
  EXPECT_THAT(Describe("SORT a STORE store").keys, ElementsAre("a", "store"));
}

TEST_P(CommandTableTest, KnowsWhereAKeylessCommandGoesInACluster) {
  using Reach = redis::Spread::Reach;
  const auto expect = [&](Reach reach, std::initializer_list<const char*> lines) {
    for (const char* line : lines) EXPECT_EQ(Describe(line).spread.reach, reach) << line;
  };
  expect(Reach::kAnyPrimary, {"PING", "PUBLISH a b", "TIME", "INFO", "CLUSTER INFO", "MGET a b"});
  expect(Reach::kFirstPrimary, {"SHUTDOWN", "DEBUG SLEEP 0"});
  expect(Reach::kSlotOwner, {"CLUSTER COUNTKEYSINSLOT 7"});
  expect(Reach::kEachPrimaryInTurn, {"SCAN 0"});
  expect(Reach::kEveryPrimary, {"FLUSHDB", "DBSIZE", "KEYS *", "RANDOMKEY", "SCRIPT EXISTS s"});
  expect(Reach::kEveryNode, {"SCRIPT LOAD s", "SCRIPT FLUSH", "CONFIG SET a b", "SLOWLOG LEN"});
}

using ServedTableTest = TableFixture;

TEST_F(ServedTableTest, KnowsWhichRepliesHoldForOneServer) {
  for (const char* line : {"HSCAN a 0", "SSCAN a 0", "ZSCAN a 0", "OBJECT FREQ a", "TOUCH a"}) {
    EXPECT_TRUE(Describe(line).about_one_server) << line;
  }
  for (const char* line : {"GET a", "HGETALL a", "PTTL a", "SRANDMEMBER a"}) {
    EXPECT_FALSE(Describe(line).about_one_server) << line;
  }
}

TEST_P(CommandTableTest, NamesCommandsInItsOwnWords) {
  EXPECT_EQ(Describe("gEt a").name, "GET");
  EXPECT_EQ(Describe("config get a").name, "CONFIG GET");
  EXPECT_EQ(Describe("COMMAND").name, "COMMAND");
}

TEST_P(CommandTableTest, RefusesWhatRedisWould) {
  for (const char* line : {"NOSUCH", "", "config|get a", "GET\r\n a"}) {
    const absl::Status status = TryDescribe(line).status();
    EXPECT_THAT(std::string(MessageOf(status)), HasSubstr("unknown command")) << line;
    EXPECT_EQ(MessageOf(status).find('\n'), std::string_view::npos);
    EXPECT_EQ(RedisWordOf(status), "ERR");
  }
  const std::string_view one_argument[] = {"CONFIG GET", "a"};
  EXPECT_FALSE(table_->Describe(one_argument).ok());
  for (const char* line : {"GET", "GET a b", "MSET a", "CONFIG"}) {
    EXPECT_EQ(MessageOf(TryDescribe(line).status()), redis_.Run(Split(line)).text);
  }
}

TEST_F(ServedTableTest, JudgesARemedyAsTheBuiltInTableDoes) {
  for (const std::string_view name : redis::kRemedies) {
    const std::vector<std::string> words = Split(std::string(name));
    const std::vector<std::string_view> args(words.begin(), words.end());
    const auto built_in = redis::CommandTable::OfRemedies()->Describe(args);
    ASSERT_TRUE(built_in.ok()) << name;
    if (ServerLacks(name)) continue;
    const auto summary = [](const redis::CommandInfo& info) {
      return std::tuple(info.name, info.nature, info.scope, info.dangerous, info.remedy,
                        info.spread.reach, info.spread.merge);
    };
    EXPECT_EQ(summary(*built_in), summary(Describe(std::string(name)))) << name;
  }
}

using SubcommandTest = TableFixture;

TEST_F(SubcommandTest, HasItsOwnKeysFlagsAndArity) {
  SKIP_ON_REDIS_6("descriptions of subcommands");
  EXPECT_THAT(Describe("OBJECT ENCODING a").keys, ElementsAre("a"));
  EXPECT_EQ(Describe("XINFO STREAM a").nature, Nature::kRead);
  EXPECT_EQ(Describe("XGROUP CREATE a g $").nature, Nature::kWrite);
  EXPECT_TRUE(Describe("CLIENT KILL a").dangerous);
  EXPECT_FALSE(Describe("CLIENT ID").dangerous);
  EXPECT_FALSE(TryDescribe("OBJECT ENCODING").ok());
  EXPECT_EQ(MessageOf(TryDescribe("CONFIG nosuch").status()),
            "ERR unknown subcommand 'nosuch' of CONFIG");
}

}  // namespace
}  // namespace cistern::test
