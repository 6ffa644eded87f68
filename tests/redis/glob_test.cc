#include "redis/protocol/glob.h"

#include <gtest/gtest.h>

#include <random>
#include <set>
#include <string>

#include "tests/support/redis_server.h"

namespace cistern::redis {
namespace {

TEST(GlobTest, MatchesWhatRedisMatches) {
  std::mt19937 random(1);
  const auto draw = [&](std::string_view alphabet, std::size_t longest) {
    std::string text(1 + random() % longest, ' ');
    for (char& byte : text) byte = alphabet[random() % alphabet.size()];
    return text;
  };
  test::RedisServer redis;
  std::set<std::string> keys;
  while (keys.size() < 300) keys.insert(draw("aabbc[]^-\\*", 4));
  for (const std::string& key : keys) redis.Command("SET", key, "");

  std::size_t matches = 0;
  for (int i = 0; i < 2000; ++i) {
    const std::string pattern = draw("abc**?[[]]^-\\", 7);
    std::set<std::string> expected;
    for (const auto& key : redis.Command("KEYS", pattern).items) expected.insert(key.text);
    std::set<std::string> found = keys;
    std::erase_if(found, [&](const std::string& key) { return !GlobMatches(pattern, key); });
    ASSERT_EQ(found, expected) << pattern;
    matches += found.size();
  }
  EXPECT_GT(matches, 10'000);
}

}  // namespace
}  // namespace cistern::redis
