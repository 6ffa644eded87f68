#include "service/logging/logging.h"

#include <algorithm>
#include <chrono>
#include <random>
#include <thread>
#include <vector>

#include "absl/strings/ascii.h"
#include "service/logging/log_line.h"
#include "service/logging/repeat_filter.h"
#include "spdlog/spdlog.h"
#include "tests/config/config_fixture.h"

namespace cistern::service {
namespace {

using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::MatchesRegex;
using namespace std::chrono_literals;
using namespace std::string_view_literals;

using LogTime = spdlog::log_clock::time_point;

TEST(LogLineTest, WritesTextAndJson) {
  const LogRecord record{LogTime(1500ms), spdlog::level::warn, R"(say "é\")", 3};
  EXPECT_EQ(FormatLogLine(record, LogFormat::kText),
            "1970-01-01T00:00:01.500Z warn  say \"é\\\" (repeated 3 times)\n");
  EXPECT_EQ(
      FormatLogLine(record, LogFormat::kJson),
      R"({"time":"1970-01-01T00:00:01.500Z","level":"warn","message":"say \"é\\\"","repeated":3})"
      "\n");
}

TEST(LogLineTest, EscapesWhatCouldForgeALineOrDriveATerminal) {
  const std::pair<std::string_view, std::string> cases[] = {
      {"a\r\nb", R"(a\u000d\nb)"},
      {"\x1b[2J\0\x7f"sv, R"(\u001b[2J\u0000\u007f)"},
      {"\xC2\x9B\xE2\x80\xA8\xE2\x80\x8F", R"(\u009b\u2028\u200f)"},
      {"\x9B\xFF", R"(\x9b\xff)"},
      {"\xC0\x8A", R"(\xc0\x8a)"},                  // An overlong newline.
      {"\xED\xA0\x80", R"(\xed\xa0\x80)"},          // A surrogate.
      {"\xF4\x90\x80\x80", R"(\xf4\x90\x80\x80)"},  // Past the last character.
      {"\xE2\x82", R"(\xe2\x82)"},                  // Cut short.
      {"ключ €😀", "ключ €😀"},
  };
  for (const auto& [message, escaped] : cases) {
    EXPECT_THAT(FormatLogLine({.message = message}, LogFormat::kText),
                EndsWith(" " + escaped + "\n"));
  }
  EXPECT_THAT(FormatLogLine({.message = "\xFF"}, LogFormat::kJson), HasSubstr(R"("\\xff")"));
}

TEST(LogLineTest, AnyBytesMakeOneLine) {
  std::mt19937 random(4);
  for (int i = 0; i < 2000; ++i) {
    const std::string line = FormatLogLine({.message = test::RandomBytes(random, 64)},
                                           i % 2 == 0 ? LogFormat::kText : LogFormat::kJson);
    ASSERT_EQ(std::ranges::count_if(line, absl::ascii_iscntrl), 1) << line;
    ASSERT_EQ(line.back(), '\n');
  }
}

TEST(LogLineTest, CutsALongMessage) {
  EXPECT_THAT(FormatLogLine({.message = std::string(1 << 20, 'x')}, LogFormat::kText),
              EndsWith(" " + std::string(kMaxLogMessageBytes, 'x') + "...\n"));
}

class RepeatFilterTest : public ::testing::Test {
 protected:
  void Add(std::string_view message, spdlog::level::level_enum level = spdlog::level::err) {
    filter_.Add({.level = level, .message = message});
  }

  std::vector<std::string> written_;
  RepeatFilter filter_{[this](const LogRecord& record) {
    written_.push_back(fmt::format("{}*{}", record.message, record.repeated));
  }};
};

TEST_F(RepeatFilterTest, WritesOnceThenCountsThenForgets) {
  for (const char* message : {"a", "b", "a", "a"}) Add(message);
  filter_.Flush(LogTime(9s), Repeats::kDue);
  EXPECT_THAT(written_, ElementsAre("a*0", "b*0"));
  filter_.Flush(LogTime(10s), Repeats::kDue);
  Add("a");
  Add("b");
  filter_.Flush(LogTime(11s), Repeats::kAll);
  EXPECT_THAT(written_, ElementsAre("a*0", "b*0", "a*2", "b*0", "a*1"));
}

TEST_F(RepeatFilterTest, LeavesLesserLevelsAlone) {
  Add("a", spdlog::level::info);
  Add("a", spdlog::level::info);
  EXPECT_THAT(written_, ElementsAre("a*0", "a*0"));
}

TEST_F(RepeatFilterTest, LosesNothingWhenItsTableIsFull) {
  for (std::size_t i = 0; i < RepeatFilter::kMaxMessages; ++i) Add(std::to_string(i));
  written_.clear();
  for (const char* message : {"new", "0", "new"}) Add(message);
  EXPECT_THAT(written_, ElementsAre("new*0", "new*0"));
}

TEST(LoggingTest, CountsRepeatsFromManyThreadsOnStderr) {
  ::testing::internal::CaptureStderr();
  InitLogging("warn", LogFormat::kText);
  spdlog::info("hidden");
  {
    std::vector<std::jthread> threads(4);
    for (std::jthread& thread : threads) {
      thread = std::jthread([] {
        for (int i = 0; i < 100; ++i) spdlog::error("down");
      });
    }
  }
  InitLogging("warn", LogFormat::kJson);
  FlushLogRepeats(Repeats::kAll);
  EXPECT_THAT(::testing::internal::GetCapturedStderr(),
              MatchesRegex("[^ ]+ error down\n[^ ]+\"down\",\"repeated\":399}\n"));
}

TEST(LoggingTest, ChangesTheLevelAndReturnsTheOldOne) {
  InitLogging("error", LogFormat::kText);
  EXPECT_THAT(test::RefusalOf(SetLogLevel("loud")), HasSubstr("must be trace, debug"));
  EXPECT_EQ(SetLogLevel("DEBUG").value(), "error");
  EXPECT_TRUE(spdlog::should_log(spdlog::level::debug));
  EXPECT_EQ(SetLogLevel("info").value(), "debug");
}

}  // namespace
}  // namespace cistern::service
