#include "redis/pooling/large_keys.h"

#include <algorithm>

#include "absl/hash/hash.h"

namespace cistern::redis {
namespace {

// A command with more keys may owe its size to their number, and would crowd the others out.
constexpr std::size_t kMostKeysBlamed = 4;

// The replies to EXISTS, TTL or SET are small whatever the key holds.
bool ShowsAValue(const Command& command) {
  const Reply& reply = command.reply;
  return command.nature == Nature::kRead && (reply.is_bulk() || reply.is_nil() || reply.is_array());
}

}  // namespace

bool LargeKeys::AnyIn(const Exchange& exchange) const {
  if (count_.load(std::memory_order_relaxed) == 0) return false;
  for (std::size_t i = 0; i < exchange.indices.size(); ++i) {
    for (const std::string_view key : exchange.batch->KeysOf(exchange.at(i))) {
      if (Contains(key)) return true;
    }
  }
  return false;
}

void LargeKeys::NoteLarge(const Exchange& exchange) {
  for (std::size_t i = 0; i < exchange.indices.size(); ++i) {
    const Command& command = exchange.at(i);
    if (!command.large_reply && !command.large_request()) continue;
    const Args keys = exchange.batch->KeysOf(command);
    const std::vector<Reply>& values = command.reply.items;
    const bool one_value_each = values.size() == keys.size() && keys.size() > 1;
    for (std::size_t k = 0; k < keys.size(); ++k) {
      if (one_value_each ? values[k].text.size() >= kLargeBytes : keys.size() <= kMostKeysBlamed) {
        Add(keys[k]);
      }
    }
  }
}

void LargeKeys::ForgetSmall(const Exchange& exchange) {
  for (std::size_t i = 0; i < exchange.indices.size(); ++i) {
    const Command& command = exchange.at(i);
    if (!command.status.ok() || command.large_reply || !ShowsAValue(command)) continue;
    for (const std::string_view key : exchange.batch->KeysOf(command)) Remove(key);
  }
}

LargeKeys::Place LargeKeys::PlaceOf(std::string_view key) {
  const std::uint64_t hash = absl::Hash<std::string_view>()(key);
  return {.bucket = hash % (kCapacity / kSlotsPerKey),
          .mark = std::max(static_cast<std::uint32_t>(hash >> 32), std::uint32_t{1})};
}

bool LargeKeys::Contains(std::string_view key) const {
  const Place place = PlaceOf(key);
  return std::ranges::any_of(buckets_[place.bucket], [&](const auto& slot) {
    return slot.load(std::memory_order_relaxed) == place.mark;
  });
}

void LargeKeys::Add(std::string_view key) {
  if (Contains(key)) return;
  const Place place = PlaceOf(key);
  Bucket& bucket = buckets_[place.bucket];
  auto* slot = &bucket[place.mark % kSlotsPerKey];
  for (auto& other : bucket) slot = other == 0 ? &other : slot;
  if (slot->exchange(place.mark) == 0) ++count_;
}

void LargeKeys::Remove(std::string_view key) {
  const Place place = PlaceOf(key);
  for (auto& slot : buckets_[place.bucket]) {
    std::uint32_t mark = place.mark;
    if (slot == mark && slot.compare_exchange_strong(mark, 0)) --count_;
  }
}

}  // namespace cistern::redis
