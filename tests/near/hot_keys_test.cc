#include "cache/records/hot_keys.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <chrono>
#include <string>

namespace cistern::cache {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using ::testing::FieldsAre;
using ::testing::IsEmpty;

class HotKeysTest : public ::testing::Test {
 protected:
  void Read(const std::string& key, int times = 1, std::size_t size = 1) {
    for (int i = 0; i < times; ++i) keys_.RecordRead(key, size, now_);
  }

  HotKeys keys_;
  TimePoint now_{1h};
};

TEST_F(HotKeysTest, CountsEveryReadOfAQuietCache) {
  Read("often", 30, 5);
  Read("missing", 20, 0);
  Read("large", 1, 9000);
  EXPECT_THAT(keys_.MostRead(2, now_),
              ElementsAre(FieldsAre("often", 30, 5), FieldsAre("missing", 20, 0)));
  EXPECT_THAT(keys_.Largest(10, now_),
              ElementsAre(FieldsAre("large", 1, 9000), FieldsAre("often", 30, 5)));
}

TEST_F(HotKeysTest, FindsHotAndLargeKeysInAFlood) {
  for (int i = 0; i < 200'000; ++i) {
    now_ += 10us;
    Read(std::to_string(i));
    if (i % 4 == 0) Read("first");
    if (i % 10 == 0) Read("second");
    if (i == 150'000) Read("large", 1, 9000);
  }
  const auto most_read = keys_.MostRead(2, now_);
  EXPECT_EQ(most_read[0].key, "first");
  EXPECT_NEAR(static_cast<double>(most_read[0].read_count), 50'000, 10'000);
  EXPECT_EQ(most_read[1].key, "second");
  EXPECT_EQ(keys_.Largest(1, now_)[0].key, "large");
}

TEST_F(HotKeysTest, CountsEveryReadAgainAfterALull) {
  Read("flood", 100'000);
  now_ += 3s;
  Read("later", 7);
  EXPECT_THAT(keys_.MostRead(2, now_)[1], FieldsAre("later", 7, 1));
}

TEST_F(HotKeysTest, ForgetsKeysThatAreNoLongerRead) {
  Read("key", 40);
  EXPECT_THAT(keys_.MostRead(1, now_ + 1min), ElementsAre(FieldsAre("key", 20, 1)));
  EXPECT_THAT(keys_.MostRead(1, now_ + 1h), IsEmpty());
  EXPECT_THAT(keys_.Largest(1, now_ + 1h), IsEmpty());
}

TEST_F(HotKeysTest, CutsALongKeyShort) {
  Read(std::string(5000, 'k'));
  EXPECT_EQ(keys_.MostRead(1, now_)[0].key, std::string(HotKeys::kLongestKey, 'k'));
}

}  // namespace
}  // namespace cistern::cache
