#include <google/protobuf/struct.pb.h>
#include <google/protobuf/util/json_util.h>

#include <string>
#include <vector>

#include "absl/strings/str_split.h"
#include "tests/support/service/fixtures.h"

namespace cistern::test {
namespace {

std::vector<std::string> LogLines(const CisternProcess& cistern) {
  return absl::StrSplit(cistern.log(), '\n', absl::SkipEmpty());
}

TEST(LogOutputTest, ARepeatingErrorIsLoggedOnce) {
  RedisServer redis;
  redis.Kill();
  const CisternProcess cistern(OneCache(redis.url()));
  for (int i = 0; i < 200; ++i) ASSERT_THAT(cistern.Get("a"), FailsWith("REDIS_UNREACHABLE"));
  ASSERT_TRUE(cistern.WaitForLog("Connection refused"));
  // A slow run may also see a line that counts the repeats.
  EXPECT_THAT(LogLines(cistern),
              testing::Contains(HasSubstr("Connection refused")).Times(testing::Le(2)));
}

TEST(LogOutputTest, EachLineOfJsonIsAnObject) {
  RedisServer redis;
  redis.Kill();
  CisternProcess cistern(OneCache(redis.url()),
                         {.arguments = {"--log-format", "json", "--log-level", "trace"}});
  ASSERT_THAT(cistern.Get("a"), FailsWith("REDIS_UNREACHABLE"));
  ASSERT_THAT(cistern.Get("a", "two\n\"lines\\"), FailsWith("UNKNOWN_CACHE"));
  ASSERT_TRUE(cistern.WaitForLog("Connection refused"));
  ASSERT_EQ(cistern.Stop(), 0);
  for (const std::string& line : LogLines(cistern)) {
    google::protobuf::Struct object;
    ASSERT_TRUE(google::protobuf::util::JsonStringToMessage(line, &object).ok()) << line;
    EXPECT_TRUE(object.fields().contains("level")) << line;
  }
}

TEST(LogOutputTest, AHealthyRunHasNoWarning) {
  const RedisServer redis;
  CisternProcess cistern(OneCache(redis.url(), kLongTimeouts),
                         {.arguments = {"--log-level", "warn"}});
  ASSERT_THAT(cistern.Set("a", "1"), Succeeds());
  ASSERT_THAT(cistern.Get(""), FailsWith("INVALID_REQUEST"));
  ASSERT_EQ(cistern.Stop(), 0);
  EXPECT_EQ(cistern.log(), "");
}

TEST(LogOutputTest, NoValueIsEverShown) {
  const RedisServer redis;
  CisternProcess cistern(OneCache(redis.url()), {.arguments = {"--log-level", "trace"}});
  ASSERT_THAT(cistern.Set("a", "private"), Succeeds());
  // Redis's own answer to an unknown command quotes its arguments.
  EXPECT_THAT(cistern.Execute({"NOSUCH", "a", "private"}).message, Not(HasSubstr("private")));
  ASSERT_EQ(cistern.Stop(), 0);
  EXPECT_THAT(cistern.log(), Not(HasSubstr("private")));
}

}  // namespace
}  // namespace cistern::test
