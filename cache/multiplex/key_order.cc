#include "cache/multiplex/key_order.h"

#include <algorithm>
#include <utility>

namespace cistern::cache {

bool KeyOrder::FollowsWrite(const Turn& turn) const {
  return writes_ > 0 && std::ranges::any_of(turn.keys, [this](std::uint64_t hash) {
           const auto key = keys_.find(hash);
           return key != keys_.end() &&
                  key->second.writes_in_rounds + key->second.waiting_writes > 0;
         });
}

bool KeyOrder::IsFirst(const Turn& turn) const {
  return std::ranges::all_of(
      turn.keys, [&](std::uint64_t hash) { return keys_.at(hash).waiting->front() == &turn; });
}

bool KeyOrder::Join(Turn& turn, RoundId round) {
  if (writes_ == 0 && !turn.writes && !turn.waiting) {
    unlisted_.push_back({&turn, round});
    turn.unlisted_place = unlisted_.size();
    return true;
  }
  if (turn.writes) ListReads();
  const auto lets_in = [&](const Key& key) {
    if (key.waiting != nullptr && key.waiting->front() != &turn) return false;
    return (turn.writes ? key.in_rounds : key.writes_in_rounds) == 0 || key.round == round;
  };
  // With one key, a single look-up does for both the check and the change.
  if (turn.keys.size() > 1) {
    for (const std::uint64_t hash : turn.keys) {
      if (const auto key = keys_.find(hash); key != keys_.end() && !lets_in(key->second))
        return false;
    }
  }
  for (const std::uint64_t hash : turn.keys) {
    Key& key = keys_[hash];
    if (!lets_in(key)) return false;
    if (turn.waiting) StopWaiting(turn, hash, key);
    Enter(turn, round, key);
  }
  if (!std::exchange(turn.waiting, false) && turn.writes) ++writes_;
  return true;
}

void KeyOrder::ListReads() {
  for (const auto& [turn, round] : unlisted_) {
    turn->unlisted_place = 0;
    for (const std::uint64_t hash : turn->keys) Enter(*turn, round, keys_[hash]);
  }
  unlisted_.clear();
}

void KeyOrder::Wait(Turn& turn) {
  turn.waiting = true;
  writes_ += turn.writes ? 1 : 0;
  for (const std::uint64_t hash : turn.keys) {
    Key& key = keys_[hash];
    if (key.waiting == nullptr) key.waiting = std::make_unique<std::list<Turn*>>();
    key.waiting->push_back(&turn);
    key.waiting_writes += turn.writes ? 1 : 0;
  }
}

void KeyOrder::StopWaiting(const Turn& turn, std::uint64_t hash, Key& key) {
  key.waiting_writes -= turn.writes ? 1 : 0;
  key.waiting->pop_front();
  key.waiting->empty() ? key.waiting.reset() : to_review_.push_back(hash);
}

void KeyOrder::Leave(Turn& turn) {
  turn.waiting = false;
  writes_ -= turn.writes ? 1 : 0;
  for (const std::uint64_t hash : turn.keys) {
    const auto key = keys_.find(hash);
    StopWaiting(turn, hash, key->second);
    if (key->second.in_rounds == 0 && key->second.waiting == nullptr) keys_.erase(key);
  }
}

void KeyOrder::End(const Turn& turn) {
  if (turn.unlisted_place > 0) {
    unlisted_.back().turn->unlisted_place = turn.unlisted_place;
    unlisted_[turn.unlisted_place - 1] = unlisted_.back();
    return unlisted_.pop_back();
  }
  writes_ -= turn.writes ? 1 : 0;
  for (const std::uint64_t hash : turn.keys) {
    const auto found = keys_.find(hash);
    Key& key = found->second;
    --key.in_rounds;
    key.writes_in_rounds -= turn.writes ? 1 : 0;
    if (key.waiting != nullptr) {
      to_review_.push_back(hash);
    } else if (key.in_rounds == 0) {
      keys_.erase(found);
    }
  }
}

KeyOrder::Turn* KeyOrder::NextToReview() {
  while (!to_review_.empty()) {
    const auto key = keys_.find(to_review_.back());
    to_review_.pop_back();
    if (key != keys_.end() && key->second.waiting != nullptr) return key->second.waiting->front();
  }
  // A table keeps its size, and a stream may stay open long after a burst.
  constexpr std::size_t kKeptCapacity = 512;
  if (empty() && std::max(keys_.capacity(), unlisted_.capacity()) > kKeptCapacity) *this = {};
  return nullptr;
}

}  // namespace cistern::cache
