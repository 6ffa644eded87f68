#include "redis/discovery/replies.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "base/errors.h"
#include "tests/discovery/sound_layout.h"
#include "tests/support/reply_builder.h"

namespace cistern::test {
namespace {

using redis::Layout;
using redis::ParseClusterSlots;

const Literal& ThreeShards() {
  static const Literal reply = {
      {0, 99, {"b", 2, "id"}, {"z", 9, "id"}, {"y", 8, "id"}},
      {100, 199, {"b", 2, "id"}, {"y", 8, "id"}, {"z", 9, "id"}},
      {200, 299, {"::1", 1, "id", {"hostname", "a"}}},
      {300, 300, {"b", 2, "id"}},
      {301, 16383, {"c", 3, "id"}},
  };
  return reply;
}

TEST(ClusterSlotsTest, GivesOneLayoutWhateverTheOrderOfRows) {
  const Layout expected = {{
      {{"::1", 1}, {}, {{200, 299}}},
      {{"b", 2}, {{"y", 8}, {"z", 9}}, {{0, 199}, {300, 300}}},
      {{"c", 3}, {}, {{301, 16383}}},
  }};
  std::mt19937 random(1);
  redis::Reply reply = ThreeShards();
  for (int round = 0; round < 100; ++round) {
    ASSERT_EQ(ParseClusterSlots(reply, "asked").value(), expected);
    std::shuffle(reply.items.begin(), reply.items.end(), random);
  }
}

TEST(ClusterSlotsTest, FillsInOrLeavesOutEndpointsThatAreNotGiven) {
  const Literal reply = {
      {0, 0, {nullptr, 1, "id"}, {"", 2, "id"}, {"", 0, "id"}, {"?", 3, "id"}},
      {1, 1, {"?", 4, "id", {"ip", "127.0.0.4"}}},
      {2, 2, {"?", 5, "id", EmptyArray()}},
  };
  const Layout expected = {{
      {{"127.0.0.4", 4}, {}, {{1, 1}}},
      {{"asked", 1}, {{"asked", 2}}, {{0, 0}}},
  }};
  EXPECT_EQ(ParseClusterSlots(reply, "asked").value(), expected);
}

TEST(ClusterSlotsTest, SaysWhyThereIsNoLayout) {
  const auto failure = [](const redis::Reply& reply) {
    return std::string(MessageOf(ParseClusterSlots(reply, "asked").status()));
  };
  const Literal node = {"a", 1};
  EXPECT_THAT(failure(EmptyArray()), testing::HasSubstr("no slots"));
  EXPECT_THAT(failure(ErrorReply("ERR This instance has cluster support disabled")),
              testing::HasSubstr("cluster support disabled"));
  for (const Literal& row : {Literal{5, 9, node}, Literal{9, 8, node}, Literal{9, 16384, node},
                             Literal{-1, 0, node}, Literal{8, 9}, Literal{1, 5, node}}) {
    EXPECT_THAT(failure(Literal{{1, 5, node}, row}), testing::HasSubstr("malformed"));
  }
}

TEST(ClusterSlotsTest, GivesASoundLayoutOrAnErrorHoweverSpoiltTheReply) {
  std::mt19937 random(1);
  int layouts = 0;
  for (int round = 0; round < 1000; ++round) {
    redis::Reply reply = ThreeShards();
    for (auto count = 1 + random() % 3; count > 0; --count) Spoil(reply, random);
    const auto layout = ParseClusterSlots(reply, "asked");
    if (!layout.ok()) continue;
    ASSERT_TRUE(IsSound(*layout)) << "round " << round;
    ++layouts;
  }
  EXPECT_GT(layouts, 100);
  EXPECT_LT(layouts, 900);
}

TEST(ClusterInfoTest, ReadsTheStateAndTheEpochIfGiven) {
  const auto health = redis::ParseClusterInfo(
      Literal("cluster_state:fail\r\ncluster_current_epoch:7\r\ncluster_my_epoch:2\r\n"));
  EXPECT_TRUE(health.down);
  EXPECT_EQ(health.epoch, 7);
  const auto forbidden = redis::ParseClusterInfo(ErrorReply("NOPERM no"));
  EXPECT_FALSE(forbidden.down);
  EXPECT_EQ(forbidden.epoch, std::nullopt);
}

TEST(SentinelRepliesTest, ReadsThePrimaryAndItsEpoch) {
  EXPECT_EQ(redis::ParsePrimaryAddress(Literal{"::1", "6379"}, "m").value(),
            (Address{"::1", 6379}));
  for (const Literal& bad : {Literal{"a", "65536"}, Literal{"a b", "1"}, Literal{"", "1"},
                             Literal("a"), Literal(nullptr)}) {
    EXPECT_FALSE(redis::ParsePrimaryAddress(bad, "m").ok());
  }
  EXPECT_EQ(redis::ParseConfigEpoch(Literal{"name", "m", "config-epoch", "12"}), 12);
  EXPECT_EQ(redis::ParseConfigEpoch(ErrorReply("NOPERM no")), std::nullopt);
}

TEST(SentinelRepliesTest, KeepsOnlyHealthyReplicas) {
  const auto row = [](const char* port, const char* flags, const char* role, const char* link) {
    return Literal{
        "ip", "h", "port", port, "flags", flags, "role-reported", role, "master-link-status", link};
  };
  const Literal reply = {row("7", "slave", "slave", "ok"),        row("2", "slave", "slave", "ok"),
                         row("3", "s_down,slave", "slave", "ok"), row("4", "slave", "slave", "err"),
                         row("5", "slave", "master", "ok"),       row("1", "slave", "slave", "ok")};
  EXPECT_THAT(redis::ParseHealthyReplicas(reply, {"h", 1}),
              testing::ElementsAre(Address{"h", 2}, Address{"h", 7}));
}

TEST(SentinelRepliesTest, TellsEventsOfItsGroupFromOthers) {
  EXPECT_TRUE(redis::IsEventOf(Literal{"message", "+switch-master", "m a 1 b 2"}, "m"));
  EXPECT_TRUE(redis::IsEventOf(Literal{"message", "+sdown", "slave b:2 b 2 @ m a 1"}, "m"));
  EXPECT_FALSE(redis::IsEventOf(Literal{"message", "+switch-master", "m2 a 1 b 2"}, "m"));
  EXPECT_FALSE(redis::IsEventOf(Literal{"subscribe", "m", 1}, "m"));
}

}  // namespace
}  // namespace cistern::test
