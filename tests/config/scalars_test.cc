#include "service/config/syntax/scalars.h"

#include <chrono>
#include <random>

#include "absl/time/time.h"
#include "spdlog/fmt/fmt.h"
#include "tests/config/config_fixture.h"

namespace cistern::service {
namespace {

using test::RefusalOf;
using ::testing::HasSubstr;
using namespace std::chrono_literals;

TEST(DurationTest, ReadsWhatPeopleWrite) {
  const std::pair<const char*, Duration> cases[] = {
      {"0", 0s},
      {"0s", 0s},
      {"-1", kOff},
      {"-1s", kOff},
      {"Off", kOff},
      {"250ms", 250ms},
      {"1.5s", 1500ms},
      {".5s", 500ms},
      {" 30 S ", 30s},
      {"5min", 5min},
      {"1h30m", 90min},
      {"1 hour 30 minutes", 90min},
      {"2d", 48h},
      {"1e+06ms", 1000s},
      {"30_000ms", 30s},
      {"7µs", 7us},
      {"36500d", kMaxDuration},
  };
  for (const auto& [text, value] : cases) EXPECT_EQ(ParseDuration(text).value(), value) << text;
}

TEST(DurationTest, RefusesWhatItWouldHaveToGuess) {
  for (const char* text : {"2000", "1.5", "1e+06"}) {
    EXPECT_THAT(RefusalOf(ParseDuration(text)), HasSubstr("needs a unit")) << text;
  }
  for (const char* text : {"", "s", "1h30", "1,5s", "1 000ms", "2 months", "inf", "nans", "1:30"}) {
    EXPECT_THAT(RefusalOf(ParseDuration(text)), HasSubstr("expected a duration")) << text;
  }
  EXPECT_THAT(RefusalOf(ParseDuration("-5s")), HasSubstr("only negative"));
  EXPECT_THAT(RefusalOf(ParseDuration("1e300h")), HasSubstr("100 years"));
  EXPECT_THAT(RefusalOf(ParseDuration("36500d 1s")), HasSubstr("100 years"));
}

TEST(DurationTest, ReadsBackWhatAbseilPrints) {
  std::mt19937_64 random(2);
  for (int i = 0; i < 5000; ++i) {
    const auto bits = random() % kMaxDuration.count();
    const Duration value(bits >> (random() % 62));
    const std::string text = absl::FormatDuration(absl::FromChrono(value));
    // Whole hours are exact as a double up to here, and within a microsecond beyond.
    const Duration tolerance = value < 2400h ? 0ns : 1us;
    ASSERT_LE(std::chrono::abs(ParseDuration(text).value() - value), tolerance) << text;
  }
}

TEST(SizeTest, ReadsWhatPeopleWrite) {
  const std::pair<const char*, std::int64_t> cases[] = {
      {"4096", 4096},     {"16MiB", 16 << 20},  {"16 mib", 16 << 20},
      {"16Mi", 16 << 20}, {"16MB", 16'000'000}, {"1.5GiB", 3 << 29},
      {"512k", 512'000},  {"10 bytes", 10},     {"1.6777216e+07", 16 << 20},
  };
  for (const auto& [text, value] : cases) EXPECT_EQ(ParseSize(text).value(), value) << text;
  for (const char* text :
       {"", "MiB", "-1", "1.5", "1,5GiB", "16,000", "1MiB 2KiB", "0x10", "9000TiB"}) {
    EXPECT_FALSE(ParseSize(text).ok()) << text;
  }
}

TEST(SizeTest, EverySpellingOfASizeAgrees) {
  std::mt19937 random(3);
  for (int i = 0; i < 2000; ++i) {
    const auto bits = static_cast<std::int64_t>(random());
    const std::int64_t kibibytes = bits >> (random() % 32);
    const auto real = static_cast<double>(kibibytes);
    for (const std::string& text :
         {fmt::format("{}", kibibytes * 1024), fmt::format("{}KiB", kibibytes),
          fmt::format("{} MiB", real / 1024), fmt::format("{:.15e}", real * 1024)}) {
      ASSERT_EQ(ParseSize(text).value(), kibibytes * 1024) << text;
    }
  }
}

TEST(IntegerTest, ReadsHelmsExponentsButNoFractions) {
  for (const char* text : {"1000000", "1e+06", "1_000_000", "+1000000", "1000000.0"}) {
    EXPECT_EQ(ParseInteger(text).value(), 1'000'000) << text;
  }
  EXPECT_EQ(ParseInteger("-1").value(), -1);
  for (const char* text : {"", "1.5", "1,000", "1 000", "10k", "nan", "2147483648", "true"}) {
    EXPECT_FALSE(ParseInteger(text).ok()) << text;
  }
}

TEST(BoolTest, ReadsYamlsWords) {
  for (const char* text : {"true", "True", "YES", "on"}) EXPECT_TRUE(ParseBool(text).value());
  for (const char* text : {"false", "FALSE", "no", "Off"}) EXPECT_FALSE(ParseBool(text).value());
  EXPECT_FALSE(ParseBool("flase").ok());
}

}  // namespace
}  // namespace cistern::service
