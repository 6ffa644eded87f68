#include "redis/routing/ordering.h"

#include <gtest/gtest.h>

#include <array>
#include <random>
#include <string>

#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "redis/routing/node_choice.h"

namespace cistern::redis::test {
namespace {

// A batch from words such as "Wa Rab Pa W": a write, a read, a prelude, a caller's script (S) or
// one of Cistern's own (C), then a letter for each key. All keys share a slot.
class WordBatch {
 public:
  explicit WordBatch(const std::string& words) {
    static constexpr std::array<std::string_view, 3> kKeys = {"{t}a", "{t}b", "{t}c"};
    for (const std::string& word : std::vector<std::string>(absl::StrSplit(words, ' '))) {
      std::vector<std::string_view> keys;
      for (const char letter : word.substr(1)) keys.push_back(kKeys.at(letter - 'a'));
      const Nature write = word[0] == 'S' ? Nature::kScript : Nature::kWrite;
      const std::array<std::string_view, 1> args = {word[0] == 'C' ? "EVAL" : "OTHER"};
      all.push_back(batch.Add(word[0] == 'R' ? Nature::kRead : write, keys, args));
      batch.commands.back().prelude = word[0] == 'P';
      routes.push_back(RouteInCluster(batch, batch.commands.back(), "test"));
    }
  }

  // The number of each command's wave.
  std::vector<int> Numbers(const std::vector<Wave>& waves) const {
    std::vector<int> numbers(all.size());
    for (int number = 0; number < std::ssize(waves); ++number) {
      for (const std::uint32_t index : waves[number]) numbers[index] = number;
    }
    return numbers;
  }
  std::vector<int> InCluster() { return Numbers(PlanClusterWaves(batch, all, routes)); }
  std::vector<int> UnderSentinel() const { return Numbers(PlanWavesAfterReads(batch, all)); }

  bool MustKeepOrder(std::size_t earlier, std::size_t later) const {
    LaterCommands ran(batch, /*in_cluster=*/false);
    ran.Add(batch.commands[later]);
    return ran.MustFollow(batch.commands[earlier]);
  }

  CommandBatch batch{nullptr};
  Wave all;
  CommandRoutes routes;
};

std::string ClusterWaves(const std::string& words) {
  return absl::StrJoin(WordBatch(words).InCluster(), "");
}

std::string SentinelWaves(const std::string& words) {
  return absl::StrJoin(WordBatch(words).UnderSentinel(), "");
}

std::string RandomWords(std::mt19937& random, std::span<const char* const> choices) {
  std::vector<std::string> words(1 + random() % 9);
  for (std::string& word : words) word = choices[random() % choices.size()];
  return absl::StrJoin(words, " ");
}

TEST(OrderingTest, AKeysCommandsFollowItsFirstWriteTogether) {
  EXPECT_EQ(ClusterWaves("Wa Wb Rc Rc"), "0000");
  EXPECT_EQ(ClusterWaves("Wa Wa Ra Waa Wb Wb"), "011101");
  EXPECT_EQ(ClusterWaves("Ra Wa Ra Wa"), "0122");
}

TEST(OrderingTest, ACommandWithSeveralKeysNeitherLeadsNorFollows) {
  EXPECT_EQ(ClusterWaves("Wab Wab Wa Wa Wa Rab Wa"), "0123345");
}

TEST(OrderingTest, AScriptGoesTogetherOnlyWithACallersOtherScripts) {
  EXPECT_EQ(ClusterWaves("Ca Wa Ca Ca Wa Wa Wa"), "0123455");
  EXPECT_EQ(ClusterWaves("Sa Wa Sa Sa Sa Ra"), "012334");
  EXPECT_EQ(ClusterWaves("S W W W S"), "01223");
}

TEST(OrderingTest, KeylessWritesInARowFollowTheFirst) {
  EXPECT_EQ(ClusterWaves("Wa W W W Wa Wa W"), "0122345");
}

TEST(OrderingTest, PreludesGoFirstAndDoNotLead) {
  EXPECT_EQ(ClusterWaves("Pa Wa Pa Wa Pa Wa Pb Wb"), "01020201");
}

TEST(OrderingTest, UnderSentinelAWriteWaitsOnlyForTheReadsOfItsKey) {
  EXPECT_EQ(SentinelWaves("Wa Wa Ra Wb"), "0000");
  EXPECT_EQ(SentinelWaves("Ra Wa Rb Wb Rc Wc"), "010101");
  EXPECT_EQ(SentinelWaves("Ra Wa Ra Wa R Wb"), "011223");
}

TEST(OrderingTest, WavesKeepExactlyTheOrderThatMatters) {
  constexpr std::array kChoices = {"Ra", "Rb", "Rc", "Rab", "Wa", "Wa", "Wb", "Wbc", "W"};
  std::mt19937 random(2);
  for (int round = 0; round < 2000; ++round) {
    const std::string words = RandomWords(random, kChoices);
    WordBatch plan(words);
    const std::vector<int> waves = plan.InCluster();
    for (std::size_t later = 0; later < waves.size(); ++later) {
      const std::uint32_t leader = plan.routes[later].leader;
      int earliest = 0;
      for (std::size_t earlier = 0; earlier < later; ++earlier) {
        const bool fellow =
            leader != CommandRoute::kNoLeader && plan.routes[earlier].leader == leader;
        if (!fellow && plan.MustKeepOrder(earlier, later)) {
          earliest = std::max(earliest, waves[earlier] + 1);
        }
      }
      ASSERT_EQ(waves[later], earliest) << words;
    }
  }
}

TEST(OrderingTest, UnderSentinelNoReadSharesAWaveWithAWriteThatMustFollowIt) {
  constexpr std::array kChoices = {"Ra", "Rb", "Rc", "Rab", "R", "Wa", "Wb", "Wbc", "W"};
  std::mt19937 random(3);
  for (int round = 0; round < 2000; ++round) {
    const std::string words = RandomWords(random, kChoices);
    const WordBatch plan(words);
    const std::vector<int> waves = plan.UnderSentinel();
    for (std::size_t later = 0; later < waves.size(); ++later) {
      for (std::size_t earlier = 0; earlier < later; ++earlier) {
        const int gap = plan.batch.commands[earlier].nature == Nature::kRead ? 1 : 0;
        ASSERT_TRUE(!plan.MustKeepOrder(earlier, later) || waves[later] >= waves[earlier] + gap)
            << words;
      }
    }
  }
}

}  // namespace
}  // namespace cistern::redis::test
