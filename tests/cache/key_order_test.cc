#include "cache/multiplex/key_order.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <deque>
#include <map>
#include <random>
#include <vector>

namespace cistern::cache {
namespace {

// Operations on a few keys join rounds, give up and end in a seeded order. With a greater seed,
// fewer of them write.
class KeyOrderTest : public testing::TestWithParam<unsigned> {
 protected:
  struct Tracked : KeyOrder::Turn {
    KeyOrder::RoundId round = 0;
    bool ended = false;
  };

  static bool Conflict(const Tracked& a, const Tracked& b) {
    return (a.writes || b.writes) && std::ranges::find_first_of(a.keys, b.keys) != a.keys.end();
  }

  bool TryJoin(Tracked& turn) {
    const KeyOrder::RoundId round = first_open_ + random_() % 2;
    if (!order_.Join(turn, round)) return false;
    for (const Tracked& other : turns_) {
      if (&other == &turn) break;
      EXPECT_TRUE(other.ended || other.round == round || !Conflict(other, turn));
    }
    rounds_[turn.round = round].push_back(&turn);
    return true;
  }

  void Add() {
    Tracked& turn = turns_.emplace_back();
    const std::uint64_t key = random_() % 5;
    turn.keys = {key};
    if (random_() % 4 == 0) turn.keys.push_back(key + 1);
    turn.writes = random_() % (3UL * GetParam()) == 0;
    EXPECT_EQ(order_.FollowsWrite(turn), std::ranges::any_of(turns_, [&](const Tracked& other) {
                return &other != &turn && !other.ended && other.writes && Conflict(other, turn);
              }));
    if (!TryJoin(turn)) order_.Wait(turn);
  }

  void EndARound() {
    first_open_ += 2;
    const auto round = std::next(rounds_.begin(), static_cast<int>(random_() % rounds_.size()));
    for (Tracked* turn : round->second) {
      order_.End(*turn);
      turn->ended = true;
    }
    rounds_.erase(round);
    while (auto* turn = static_cast<Tracked*>(order_.NextToReview())) {
      if (random_() % 8 == 0 && order_.IsFirst(*turn)) {
        order_.Leave(*turn);
        turn->ended = true;
      } else {
        TryJoin(*turn);
      }
    }
  }

  std::mt19937 random_{GetParam()};
  KeyOrder order_;
  std::deque<Tracked> turns_;
  std::map<KeyOrder::RoundId, std::vector<Tracked*>> rounds_;
  KeyOrder::RoundId first_open_ = 1;  // It and the next have not been sent.
};

TEST_P(KeyOrderTest, NoneOvertakesAndAllGetTheirTurn) {
  for (int step = 0; step < 1000; ++step)
    random_() % 5 < 3 || rounds_.empty() ? Add() : EndARound();
  while (!rounds_.empty()) EndARound();
  EXPECT_TRUE(std::ranges::all_of(turns_, &Tracked::ended));
  EXPECT_TRUE(order_.empty());
}

INSTANTIATE_TEST_SUITE_P(Seeds, KeyOrderTest, testing::Values(1, 2, 3, 10));

}  // namespace
}  // namespace cistern::cache
