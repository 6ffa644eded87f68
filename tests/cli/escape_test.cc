#include "cli/text/escape.h"

#include <algorithm>
#include <random>
#include <string>

#include "cli/failure.h"
#include "cli/text/words.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace cistern::cli {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using namespace std::string_literals;

TEST(Escape, LeavesTextInAnyLanguage) {
  EXPECT_EQ(Escape("café 東京 🙂 a\\b"), "café 東京 🙂 a\\b");
}

TEST(Escape, DisarmsWhatDrivesATerminal) {
  EXPECT_EQ(Escape("\x1b[2J\a\r\n\t\x7f\0"s), R"(\x1b[2J\x07\r\n\t\x7f\x00)");
  EXPECT_EQ(Escape("\x9b"), R"(\x9b)");
  EXPECT_EQ(Escape("\xc2\x9b"), R"(\xc2\x9b)");
  const std::string right_to_left = {'\xe2', '\x80', '\xae'};
  EXPECT_EQ(Escape(right_to_left), R"(\xe2\x80\xae)");
}

TEST(Escape, KeepsWhatItIsToldTo) { EXPECT_EQ(Escape("a\n\tb\r", "\n\t"), "a\n\tb\\r"); }

TEST(IsUtf8, RefusesEveryKindOfBadSequence) {
  EXPECT_TRUE(IsUtf8("\xf4\x8f\xbf\xbf"));
  for (const char* bad : {"\x80", "\xc3", "\xc3(", "\xc0\x9b", "\xe0\x80\x9b", "\xed\xa0\x80",
                          "\xf4\x90\x80\x80", "\xff"}) {
    EXPECT_FALSE(IsUtf8(bad)) << Escape(bad);
  }
}

TEST(QuoteIfNeeded, QuotesOnlyWhatCouldBeMisread) {
  EXPECT_EQ(QuoteIfNeeded("user:1 a"), "user:1 a");
  EXPECT_EQ(QuoteIfNeeded(""), R"("")");
  EXPECT_EQ(QuoteIfNeeded("a "), R"("a ")");
  EXPECT_EQ(QuoteIfNeeded("a\nb"), R"("a\nb")");
  EXPECT_EQ(QuoteIfNeeded(R"("a\nb")"), R"("\"a\\nb\"")");
}

TEST(QuoteForJson, EscapesControlsOfBothRanges) {
  EXPECT_EQ(QuoteForJson("é\"\\\x1b\xc2\x9b\xff"), R"("é\"\\\u001b\u009b\ufffd")");
}

TEST(Clip, NeverCutsACharacter) {
  EXPECT_EQ(Clip("aéb", 2), "aé");
  EXPECT_EQ(Clip("aéb", 9), "aéb");
  EXPECT_EQ(DisplayWidth("aéb"), 3);
}

TEST(Wrap, BreaksOnlyLongLines) { EXPECT_EQ(Wrap("abc\naébcdef\n", 3), "abc\naéb\ncde\nf\n"); }

TEST(SplitWords, QuotesAsRedisCliDoes) {
  EXPECT_THAT(SplitWords(" \t\r"), IsEmpty());
  EXPECT_THAT(SplitWords("SET  a\tb\r"), ElementsAre("SET", "a", "b"));
  EXPECT_THAT(SplitWords(R"("a b" "" '')"), ElementsAre("a b", "", ""));
  EXPECT_THAT(SplitWords(R"("\x00\xFf\n\"\\\q\xz1")"), ElementsAre("\0\xff\n\"\\qxz1"s));
  EXPECT_THAT(SplitWords(R"('a\n\'"' k="v w" c\n)"), ElementsAre(R"(a\n'")", "k=v w", R"(c\n)"));
}

TEST(SplitWords, RefusesBrokenQuoting) {
  for (const char* line : {R"("a)", "it's", R"("a\")", R"("a"b)", R"("a\)", R"("\x4)"}) {
    EXPECT_THROW(SplitWords(line), UsageError) << line;
  }
}

TEST(Quote, IsSafeAndReadsBackForAnyBytes) {
  std::mt19937 random(1);
  for (int round = 0; round < 2000; ++round) {
    std::string bytes(random() % 24, '\0');
    std::ranges::generate(bytes, [&] { return static_cast<char>(random()); });
    const std::string quoted = Quote(bytes);
    ASSERT_EQ(Escape(quoted), quoted);
    ASSERT_THAT(SplitWords(quoted), ElementsAre(bytes));
  }
}

}  // namespace
}  // namespace cistern::cli
