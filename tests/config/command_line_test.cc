#include "service/config/command_line.h"

#include <cstdlib>
#include <sstream>
#include <vector>

#include "tests/config/config_fixture.h"

namespace cistern::service {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::MatchesRegex;

class CommandLineTest : public ::testing::Test {
 protected:
  ~CommandLineTest() override {
    for (const char* name : variables_) unsetenv(name);
  }

  void SetVariable(const char* name, const char* value) {
    setenv(name, value, /*replace=*/1);
    variables_.push_back(name);
  }

  std::variant<CommandLine, int> Parse(std::vector<const char*> arguments) {
    arguments.insert(arguments.begin(), "cistern");
    return ParseCommandLine(static_cast<int>(arguments.size()), arguments.data(), out_, err_);
  }

  const CommandLine all_{"f", "r", "l", "a", "m", "debug", "json", true};
  std::ostringstream out_;
  std::ostringstream err_;
  std::vector<const char*> variables_;
};

TEST_F(CommandLineTest, ReadsEveryFlag) {
  EXPECT_EQ(
      std::get<CommandLine>(Parse({"--config", "f", "--redis=r", "--listen", "l", "--admin-listen",
                                   "a", "--metrics-listen", "m", "--log-level", "debug",
                                   "--log-format", "json", "--check-config"})),
      all_);
}

TEST_F(CommandLineTest, ReadsEveryVariableAndLetsTheLastFlagBeatIt) {
  SetVariable("CISTERN_CONFIG", "f");
  SetVariable("CISTERN_REDIS", "r");
  SetVariable("CISTERN_LISTEN", "l");
  SetVariable("CISTERN_ADMIN_LISTEN", "a");
  SetVariable("CISTERN_METRICS_LISTEN", "m");
  SetVariable("CISTERN_LOG_LEVEL", "debug");
  SetVariable("CISTERN_LOG_FORMAT", "json");
  SetVariable("CISTERN_CHECK_CONFIG", "true");
  EXPECT_EQ(std::get<CommandLine>(Parse({})), all_);
  EXPECT_EQ(std::get<CommandLine>(Parse({"--redis", "first", "--redis", "last"})).redis, "last");
}

TEST_F(CommandLineTest, IgnoresWhatADeploymentInjects) {
  SetVariable("CISTERN_PORT", "tcp://127.0.0.1:50051");
  SetVariable("CISTERN_REDIS_PORT", "tcp://127.0.0.1:6379");
  SetVariable("CISTERN_VERSION", "1");
  SetVariable("CISTERN_CHECK_CONFIG", "false");
  EXPECT_EQ(std::get<CommandLine>(Parse({})), CommandLine{});
}

TEST_F(CommandLineTest, PrintsHelp) {
  EXPECT_EQ(std::get<int>(Parse({"--help"})), 0);
  EXPECT_THAT(out_.str(), AllOf(HasSubstr("Examples:"), HasSubstr("CISTERN_ADMIN_LISTEN")));
}

TEST_F(CommandLineTest, PrintsTheVersion) {
  EXPECT_EQ(std::get<int>(Parse({"--version"})), 0);
  SetVariable("CISTERN_VERSION", "true");
  EXPECT_EQ(std::get<int>(Parse({})), 0);
  EXPECT_THAT(out_.str(), MatchesRegex("(cistern [0-9]+\\.[0-9]+\\.[0-9]+\n){2}"));
}

TEST_F(CommandLineTest, ExplainsBadUsageWithoutEchoingAPassword) {
  const std::pair<const char*, const char*> cases[] = {
      {"--rediss=redis://:hunter2@h", "unknown flag --rediss; did you mean --redis?"},
      {"--verbose", "unknown flag --verbose; expected one of "},
      {"--admin_listen", "did you mean --admin-listen?"},
      {"redis://:hunter2@h", "give a URL as --redis URL"},
      {"--config", "--config"},
  };
  for (const auto& [argument, why] : cases) {
    err_.str("");
    EXPECT_EQ(std::get<int>(Parse({argument})), 2);
    EXPECT_THAT(err_.str(), test::ExplainsDiscreetly(why));
  }
  EXPECT_EQ(out_.str(), "");
}

}  // namespace
}  // namespace cistern::service
