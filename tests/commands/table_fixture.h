#ifndef CISTERN_TESTS_COMMANDS_TABLE_FIXTURE_H_
#define CISTERN_TESTS_COMMANDS_TABLE_FIXTURE_H_

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <deque>
#include <string>
#include <vector>

#include "absl/strings/str_split.h"
#include "redis/commands/command_table.h"
#include "tests/support/redis_server.h"
#include "tests/support/reply_builder.h"

namespace cistern::test {

// The command table of a real server.
class TableFixture : public testing::Test {
 protected:
  static std::vector<std::string> Split(const std::string& line) {
    return absl::StrSplit(line, ' ');
  }

  absl::StatusOr<redis::CommandInfo> TryDescribe(const std::string& line) {
    const std::vector<std::string>& words = lines_.emplace_back(Split(line));
    return table_->Describe(std::vector<std::string_view>(words.begin(), words.end()));
  }
  redis::CommandInfo Describe(const std::string& line) {
    const auto info = TryDescribe(line);
    EXPECT_TRUE(info.ok()) << line << ": " << info.status();
    return info.value_or(redis::CommandInfo());
  }
  void Load(const redis::Reply& reply) { table_ = redis::CommandTable::FromReply(reply).value(); }

  RedisServer redis_;
  const redis::Reply reply_ = ToReply(redis_.Command("COMMAND"));
  std::shared_ptr<const redis::CommandTable> table_ =
      redis::CommandTable::FromReply(reply_).value();

 private:
  std::deque<std::vector<std::string>> lines_;  // What the keys are views of.
};

}  // namespace cistern::test

#endif  // CISTERN_TESTS_COMMANDS_TABLE_FIXTURE_H_
