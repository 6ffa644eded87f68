// What decides which pipeline a command takes.

#include <gtest/gtest.h>

#include <memory>
#include <string>
#include <vector>

#include "redis/pooling/large_keys.h"
#include "redis/pooling/pipeline_set.h"

namespace cistern::redis {
namespace {

TEST(PipelineCountsTest, EachLoopHasItsOwnAsFarAsThePoolKeepsThemIdle) {
  EXPECT_EQ(PipelineCounts::For(1, {}), (PipelineCounts{.small = 1, .large = 1, .spare = 2}));
  EXPECT_EQ(PipelineCounts::For(4, {}), (PipelineCounts{.small = 4, .large = 4, .spare = 2}));
  EXPECT_EQ(PipelineCounts::For(16, {}), (PipelineCounts{.small = 7, .large = 1, .spare = 11}));
  EXPECT_EQ(PipelineCounts::For(16, {.max_idle_per_key = pool::kNoLimit}),
            (PipelineCounts{.small = 16, .large = 16, .spare = 2}));
}

TEST(PipelineCountsTest, TheyNeverNeedMoreConnectionsThanTheLimitsAllow) {
  for (const std::size_t loops : {1, 3, 16}) {
    for (const int limit : {1, 2, 3, 8, 20}) {
      for (const int idle : {-1, 0, 1, 2, 8}) {
        for (const pool::Options& options :
             {pool::Options{.max_total = limit, .max_idle_per_key = idle},
              pool::Options{.max_total_per_key = limit, .max_idle_per_key = idle}}) {
          const PipelineCounts counts = PipelineCounts::For(loops, options);
          EXPECT_GE(counts.small, 1);
          EXPECT_EQ(counts.large > 0, limit > 1);
          EXPECT_LE(counts.spare, loops + 1);
          EXPECT_LE(counts.small + counts.large + counts.spare, limit);
        }
      }
    }
  }
}

class LargeKeysTest : public testing::Test {
 protected:
  static Exchange Answered(const std::vector<std::string_view>& keys, Reply reply, bool large) {
    const auto batch = std::make_shared<CommandBatch>(std::make_shared<CallContext>());
    batch->Add(Nature::kRead, keys, keys);
    batch->commands[0].reply = std::move(reply);
    batch->commands[0].large_reply = large;
    return Exchange::Whole(batch, [] {});
  }
  bool Knows(std::string_view key) const { return keys_.AnyIn(Answered({key}, {}, false)); }

  LargeKeys keys_;
};

TEST_F(LargeKeysTest, RemembersAKeyUntilItsValueIsSeenToBeSmall) {
  keys_.NoteLarge(Answered({"small"}, {}, false));
  keys_.NoteLarge(Answered({"large"}, {}, true));
  EXPECT_FALSE(Knows("small"));
  keys_.ForgetSmall(Answered({"large"}, {.type = Reply::Type::kInteger}, false));
  EXPECT_TRUE(Knows("large"));
  keys_.ForgetSmall(Answered({"large"}, {.type = Reply::Type::kBulk}, false));
  EXPECT_FALSE(Knows("large"));
}

TEST_F(LargeKeysTest, OfManyKeysOnlyThoseWithLargeValuesAreBlamed) {
  Reply values{.type = Reply::Type::kArray, .items = std::vector<Reply>(5)};
  values.items[3].text.resize(kLargeBytes);
  keys_.NoteLarge(Answered({"a", "b", "c", "d", "e"}, values, true));
  for (const std::string_view key : {"a", "b", "c", "d", "e"}) EXPECT_EQ(Knows(key), key == "d");
}

TEST_F(LargeKeysTest, ASmallValueIsNotBlamedForItsNeighbour) {
  Reply values{.type = Reply::Type::kArray, .items = std::vector<Reply>(2)};
  values.items[0].text.resize(kLargeBytes);
  keys_.NoteLarge(Answered({"large", "small"}, values, true));
  EXPECT_TRUE(Knows("large"));
  EXPECT_FALSE(Knows("small"));
}

TEST_F(LargeKeysTest, NewKeysTakeThePlaceOfOldOnes) {
  for (int i = 0; i < 3000; ++i) {
    keys_.NoteLarge(Answered({std::to_string(i)}, {}, true));
    ASSERT_TRUE(Knows(std::to_string(i)));
  }
  std::size_t known = 0;
  for (int i = 0; i < 3000; ++i) known += Knows(std::to_string(i)) ? 1 : 0;
  EXPECT_LE(known, LargeKeys::kCapacity);
  EXPECT_GT(known, LargeKeys::kCapacity / 2);
}

}  // namespace
}  // namespace cistern::redis
