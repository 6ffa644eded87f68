// Shows that Cistern reads commands as Redis does, by running generated ones on a real server.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <future>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/str_join.h"
#include "redis/client.h"
#include "tests/commands/command_generator.h"
#include "tests/commands/effect_checker.h"
#include "tests/commands/table_fixture.h"

namespace cistern::test {
namespace {

// Through Cistern's own client, since the tests' hiredis cannot read a reply so deep.
redis::Reply FetchCommandDocs(const RedisServer& server) {
  redis::Runtime runtime(1, {});
  redis::Client client(runtime, "docs", {.address = {.socket_path = server.socket_path()}},
                       {.connect_timeout = kPatience, .command_timeout = kPatience});
  const auto batch = std::make_shared<redis::CommandBatch>(std::make_shared<CallContext>());
  batch->Add(redis::Nature::kRead, redis::Args(), std::vector<std::string_view>{"COMMAND", "DOCS"});
  std::promise<void> answered;
  client.Run(batch, [&] { answered.set_value(); });
  answered.get_future().wait();
  return batch->commands.front().reply;
}

// Adds the commands and subcommands of a reply to COMMAND DOCS, by name.
void ListCommands(const redis::Reply& docs, std::map<std::string, const redis::Reply*>& commands) {
  for (std::size_t i = 0; i + 1 < docs.items.size(); i += 2) {
    const redis::Reply& subcommands = docs.items[i + 1].Field("subcommands");
    if (subcommands.items.empty()) commands[docs.items[i].text] = &docs.items[i + 1];
    ListCommands(subcommands, commands);
  }
}

class AgreementTest : public TableFixture {
 protected:
  void SetUp() override {
    SKIP_ON_REDIS_6("COMMAND DOCS");
    checker_.emplace(redis_);
  }

  bool HasFlag(const std::string& name, const std::string& flag) {
    const RedisReply description = redis_.Command("COMMAND", "INFO", name).items.at(0);
    return std::ranges::count(description.items.at(2).items, flag, &RedisReply::text) > 0;
  }

  std::optional<EffectChecker> checker_;
};

// Every command that Execute would let through, with allow_commands listing all but Redis's own
// administration. CISTERN_TEST_SEED gives other commands.
TEST_F(AgreementTest, RedisDoesWhatCisternExpects) {
  const char* seed = std::getenv("CISTERN_TEST_SEED");
  std::mt19937 random(seed != nullptr ? std::stoul(seed) : 1);
  const RedisServer migration_target;
  const redis::Reply docs = FetchCommandDocs(redis_);
  std::map<std::string, const redis::Reply*> commands;
  ListCommands(docs, commands);
  ASSERT_GT(commands.size(), 300U);

  for (const auto& [name, its_docs] : commands) {
    if (HasFlag(name, "admin") || name == "command|docs") continue;  // See FetchCommandDocs().
    CommandGenerator generator(name, *its_docs, checker_->KeyNames(), random);
    // Most go to the commands in which the arguments decide what is a key, or what blocks.
    const int rounds = HasFlag(name, "movablekeys") || name == "copy" || name == "set" ? 200 : 10;
    for (int round = 0; round < rounds; ++round) {
      Line line = generator.Next();
      if (name == "migrate") {  // It must dial nothing else.
        line[1] = "127.0.0.1";
        line[2] = std::to_string(migration_target.port());
      }
      const auto expected =
          table_->Describe(std::vector<std::string_view>(line.begin(), line.end()));
      if (!expected.ok() || expected->scope != redis::CommandInfo::Scope::kAny) continue;
      ASSERT_EQ(checker_->Check(line, *expected), "") << absl::CHexEscape(absl::StrJoin(line, " "));
    }
  }
  EXPECT_GT(checker_->accepted_count(), 2000);
  EXPECT_GT(checker_->changing_count(), 500);
}

TEST_F(AgreementTest, TheCheckerSeesEachKindOfMisreading) {
  using testing::HasSubstr;
  const auto check = [&](const std::string& line, const std::string& read_as) {
    return checker_->Check(Split(line), Describe(read_as));
  };
  EXPECT_EQ(check("SORT STORE STORE b", "SORT STORE STORE b"), "");
  EXPECT_THAT(check("SORT STORE STORE b", "SORT STORE"), HasSubstr("unnamed key b"));
  EXPECT_THAT(check("PERSIST DB", "TTL DB"), HasSubstr("a read changed"));
  EXPECT_THAT(check("COPY DB b DB 1", "COPY DB b"), HasSubstr("another database"));
  EXPECT_THAT(check("XREAD BLOCK 0 STREAMS a $", "XREAD STREAMS a $"), HasSubstr("blocked"));
  EXPECT_THAT(check("SELECT 1", "PING"), HasSubstr("connection"));
  EXPECT_THAT(check("UNSUBSCRIBE a b", "PING"), HasSubstr("more than one reply"));
}

}  // namespace
}  // namespace cistern::test
