#include "cli/text/units.h"

#include "cli/text/proto_time.h"
#include "gtest/gtest.h"

namespace cistern::cli {
namespace {

using namespace std::chrono_literals;

TEST(ParseDuration, ReadsWhatPeopleType) {
  EXPECT_EQ(ParseDuration("250ms"), 250ms);
  EXPECT_EQ(ParseDuration("1.5s"), 1500ms);
  EXPECT_EQ(ParseDuration("1h 30m"), 90min);
  EXPECT_EQ(ParseDuration("7d"), 168h);
  EXPECT_EQ(ParseDuration("1d12h"), 36h);
  EXPECT_EQ(ParseDuration("0"), 0s);
  EXPECT_EQ(ParseDuration("-2s"), -2s);
}

TEST(ParseDuration, RefusesTheRest) {
  for (const char* text :
       {"", "30", "s", "d", "5x", "1h2d", "1d5", "1d-1h", "inf", "nand", "999999d"}) {
    EXPECT_EQ(ParseDuration(text), std::nullopt) << text;
  }
}

TEST(FormatDuration, PicksTheUnitAfterRounding) {
  EXPECT_EQ(FormatDuration(0s), "0");
  EXPECT_EQ(FormatDuration(850us), "850us");
  EXPECT_EQ(FormatDuration(1254us), "1.25ms");
  EXPECT_EQ(FormatDuration(999'700us), "1s");
  EXPECT_EQ(FormatDuration(59'990ms), "1m");
  EXPECT_EQ(FormatDuration(250s), "4m10s");
  EXPECT_EQ(FormatDuration(3'599'900ms), "1h");
  EXPECT_EQ(FormatDuration(74h), "3d2h");
}

TEST(FormatDuration, ShowsATtlOfCenturies) {
  google::protobuf::Duration ttl;
  ttl.set_seconds(int64_t{86400} * 365'000);
  EXPECT_EQ(FormatDuration(ttl), "365000d");
}

TEST(ParseBytes, KnowsDecimalAndBinaryUnits) {
  EXPECT_EQ(ParseBytes("100"), 100);
  EXPECT_EQ(ParseBytes("4KiB"), 4096);
  EXPECT_EQ(ParseBytes("2 mb"), 2'000'000);
  for (const char* text : {"", "-1", "KiB", "1.5MiB", "1XB", "9999999999999GiB"}) {
    EXPECT_EQ(ParseBytes(text), std::nullopt) << text;
  }
}

TEST(FormatBytes, PicksTheUnitAfterRounding) {
  EXPECT_EQ(FormatBytes(1023), "1023B");
  EXPECT_EQ(FormatBytes(1536), "1.5KiB");
  EXPECT_EQ(FormatBytes(1'024'000), "1000KiB");
  EXPECT_EQ(FormatBytes((1 << 20) - 1), "1MiB");
}

}  // namespace
}  // namespace cistern::cli
