// Tables from modules, from later servers, and from servers that talk nonsense.

#include <algorithm>
#include <random>

#include "tests/commands/table_fixture.h"

namespace cistern::test {
namespace {

using UnfamiliarTableTest = TableFixture;

Literal WithKeySpec(const char* name, const Literal& flags, const Literal& beginning,
                    const Literal& extent) {
  const Literal spec = {"notes",        "",        "flags",     {"RW", "access"},
                        "begin_search", beginning, "find_keys", extent};
  return {name,
          -2,
          flags,
          0,
          0,
          0,
          EmptyArray(),
          EmptyArray(),
          {spec, nullptr},
          EmptyArray(),
          "a part added later"};
}

TEST_F(UnfamiliarTableTest, FollowsEachKindOfKeySpecification) {
  const Literal at_one = {"type", "index", "spec", {"index", 1}};
  Load(Literal{
      WithKeySpec("msetex", {"write", "movablekeys"}, at_one,
                  {"type", "keynum", "spec", {"keynumidx", 0, "firstkey", 1, "keystep", 2}}),
      WithKeySpec("mod.read", {"readonly", "blocking"},
                  {"type", "keyword", "spec", {"keyword", "FROM", "startfrom", -2}},
                  {"type", "range", "spec", {"lastkey", -1, "keystep", 1, "limit", 2}}),
      Literal{"JSON.MSET", -4, {"write", "module"}, 1, -1, 3},
  });
  EXPECT_THAT(Describe("MSETEX 2 a 1 b 2 EX 5").keys, testing::ElementsAre("a", "b"));
  EXPECT_THAT(Describe("json.mset a $ 1 b $ 2").keys, testing::ElementsAre("a", "b"));
  const redis::CommandInfo read = Describe("MOD.READ from x from a b 0 0");
  EXPECT_THAT(read.keys, testing::ElementsAre("a", "b"));
  EXPECT_EQ(read.nature, redis::Nature::kRead);
  EXPECT_EQ(read.block, kOff);
}

TEST_F(UnfamiliarTableTest, NeedsOneUsableEntry) {
  EXPECT_FALSE(redis::CommandTable::FromReply(EmptyArray()).ok());
  EXPECT_FALSE(redis::CommandTable::FromReply(ErrorReply("ERR no")).ok());
  EXPECT_FALSE(redis::CommandTable::FromReply(Literal{nullptr, {"get", "two"}, {"a b", 1}}).ok());
  EXPECT_TRUE(redis::CommandTable::FromReply(Literal{nullptr, {"ping", -1}}).ok());
}

TEST_F(UnfamiliarTableTest, GivesOnlyArgumentsAsKeysHoweverSpoiltTheTable) {
  constexpr std::array kArguments = {"a", "0", "1", "2", "-1", "STORE", "STREAMS", "KEYS", "BLOCK"};
  std::mt19937 random(1);
  int keys_seen = 0;
  for (int round = 0; round < 20'000; ++round) {
    redis::Reply spoilt = EmptyArray();
    redis::Reply& command = spoilt.items.emplace_back(reply_.items[random() % reply_.items.size()]);
    const std::string name = command.items[0].text;
    for (auto count = random() % 4; count > 0; --count) Spoil(command, random);
    const auto table = redis::CommandTable::FromReply(spoilt);
    if (!table.ok()) continue;

    std::vector<std::string_view> args(1 + random() % 8, name);
    std::generate(args.begin() + 1, args.end(),
                  [&] { return kArguments[random() % kArguments.size()]; });
    for (const auto key : (*table)->Describe(args).value_or(redis::CommandInfo()).keys) {
      ASSERT_NE(std::find(args.begin() + 1, args.end(), key), args.end()) << name;
      ++keys_seen;
    }
  }
  EXPECT_GT(keys_seen, 1000);
}

}  // namespace
}  // namespace cistern::test
