#include "cache/claims/claim_key.h"

#include <gtest/gtest.h>

#include <random>
#include <string>

#include "redis/protocol/slot.h"

namespace cistern::cache {
namespace {

TEST(ClaimKeyTest, HasTheDocumentedForm) {
  EXPECT_EQ(ClaimKeyOf("7"), "cistern:claim:{7}7");
  EXPECT_EQ(ClaimKeyOf("user:{42}"), "cistern:claim:{42}user:{42}");
  EXPECT_TRUE(IsClaimKey(ClaimKeyOf("")));
  EXPECT_FALSE(IsClaimKey("cistern:claimed"));
}

TEST(ClaimKeyTest, SharesItsKeysSlotWhateverBracesThatHolds) {
  constexpr std::string_view kAlphabet("{}ab\0\x80", 6);
  std::mt19937 random(3);
  for (int i = 0; i < 5000; ++i) {
    std::string key(random() % 9, ' ');
    for (char& byte : key) byte = kAlphabet[random() % kAlphabet.size()];
    ASSERT_EQ(redis::SlotOf(ClaimKeyOf(key)), redis::SlotOf(key)) << key;
  }
}

}  // namespace
}  // namespace cistern::cache
