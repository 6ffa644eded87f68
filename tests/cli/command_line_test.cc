#include "cli/command_line.h"

#include <optional>
#include <vector>

#include "cli/rpc/endpoint.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/support/temp_dir.h"

namespace cistern::cli {
namespace {

using ::testing::ElementsAre;
using ::testing::ElementsAreArray;
using ::testing::Field;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::ThrowsMessage;

// What a command is given for `words`, or nothing if they are refused.
std::optional<Arguments> ParseWords(const std::vector<const char*>& words) {
  std::optional<Arguments> given;
  const auto keep = [&](const Arguments& arguments) {
    given = arguments;
    return ExitCode::kDone;
  };
  Command program = {.name = "test", .parameters = DataParameters(), .run = keep};
  for (const Parameter& parameter : AdminParameters()) program.parameters.push_back(parameter);
  const std::vector<Parameter> list = {{.name = "WORD", .repeated = true}};
  program.subcommands = {{.name = "del", .parameters = list, .run = keep},
                         {.name = "exec", .parameters = list, .run = keep, .dashed_words = true}};
  const int status = RunProgram(program, words);
  EXPECT_EQ(status == 0, given.has_value());
  return given;
}

TEST(CommandLine, PassesWordsByteForByte) {
  const std::vector<const char*> data = {"[1,2]", "[]", "",  "++",  "%%",   "{}",  " a",
                                         "del",   "-1", "-", "a=b", "\xff", "exec"};
  for (const char* command : {"del", "exec"}) {
    std::vector<const char*> words = {command};
    words.insert(words.end(), data.begin(), data.end());
    const std::optional<Arguments> arguments = ParseWords(words);
    ASSERT_TRUE(arguments);
    EXPECT_THAT(arguments->List("WORD"), ElementsAreArray(data));
  }
}

TEST(CommandLine, TakesFlagsAnywhereUntilTwoDashes) {
  const auto arguments = ParseWords({"--tls", "del", "a", "--cache", "c", "b", "--", "--all"});
  ASSERT_TRUE(arguments);
  EXPECT_TRUE(arguments->Has("--tls"));
  EXPECT_FALSE(arguments->Has("--all"));
  EXPECT_EQ(arguments->Text("--cache"), "c");
  EXPECT_THAT(arguments->List("WORD"), ElementsAre("a", "b", "--all"));
}

TEST(CommandLine, AnEmptyValueDoesNotSwallowTheNextWord) {
  const auto arguments = ParseWords({"del", "--cache=", "a", "--tls=false"});
  ASSERT_TRUE(arguments);
  EXPECT_THAT(arguments->List("--cache"), ElementsAre(""));
  EXPECT_THAT(arguments->List("WORD"), ElementsAre("a"));
  EXPECT_FALSE(arguments->Has("--tls"));
}

TEST(CommandLine, RefusesAMistypedOrRepeatedFlag) {
  EXPECT_FALSE(ParseWords({"del", "-n", "a"}));
  EXPECT_FALSE(ParseWords({"exec", "a", "--jsno"}));
  EXPECT_FALSE(ParseWords({"--cache", "a", "del", "--cache", "b"}));
  EXPECT_THAT(ParseWords({"exec", "-inf"})->List("WORD"), ElementsAre("-inf"));
}

TEST(Endpoint, ReadsAddresses) {
  const auto address = [](const char* text) {
    return DataEndpoint(*ParseWords({"--address", text})).address;
  };
  EXPECT_EQ(address("[::1]:5"), "[::1]:5");
  EXPECT_EQ(address(":5"), "127.0.0.1:5");
  EXPECT_EQ(address("dns:///localhost:5"), "localhost:5");
  for (const char* bad : {"localhost", "::1", "localhost:0", "localhost:70000", "http://a:1"}) {
    EXPECT_THROW(address(bad), UsageError) << bad;
  }
  EXPECT_THAT([&] { address("redis://:secret@localhost:6379"); },
              ThrowsMessage<UsageError>(Not(HasSubstr("secret"))));
}

TEST(Endpoint, AllDialsEachAddressOnceAndVerifiesTheName) {
  const auto endpoints = AdminEndpoints(
      *ParseWords({"--all", "--tls", "--admin-address", "localhost:5,127.0.0.1:5,127.0.0.1:6"}));
  EXPECT_THAT(endpoints, ::testing::Contains(Field(&Endpoint::address, "127.0.0.1:5")).Times(1));
  EXPECT_EQ(endpoints.front().tls->server_name, "localhost");
  EXPECT_EQ(endpoints.back().address, "127.0.0.1:6");
}

TEST(Endpoint, ReadsTokensAsEditorsSaveThem) {
  const test::TempDir directory;
  const std::string data = directory.Write("data", "\xef\xbb\xbfsecret\r\n");
  const std::string admin = directory.Write("admin", "other");
  EXPECT_EQ(AdminEndpoints(*ParseWords({"--token-file", data.c_str()}))[0].token, "secret");
  const auto both = ParseWords({"--token-file", data.c_str(), "--admin-token-file", admin.c_str()});
  EXPECT_EQ(DataEndpoint(*both).token, "secret");
  EXPECT_EQ(AdminEndpoints(*both)[0].token, "other");

  for (const std::string& bad : {directory.Write("two", "a\nb\n"), directory.Write("none", "\n"),
                                 directory.Path("missing"), directory.path()}) {
    EXPECT_THAT([&] { DataEndpoint(*ParseWords({"--token-file", bad.c_str()})); },
                ThrowsMessage<UsageError>(HasSubstr(bad)));
  }
}

}  // namespace
}  // namespace cistern::cli
