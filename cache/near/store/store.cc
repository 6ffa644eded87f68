#include "cache/near/store/store.h"

#include <algorithm>
#include <array>
#include <bit>
#include <mutex>
#include <utility>

#include "absl/container/fixed_array.h"
#include "absl/container/flat_hash_map.h"
#include "cache/near/policies/policy.h"
#include "cache/near/store/key_index.h"

namespace cistern::cache {
namespace {

constexpr std::size_t kLeastShardBytes = std::size_t{8} << 20;
constexpr std::size_t kLeastShardEntries = 8192;
constexpr std::size_t kMostShards = 64;

// Shard `index`'s part of `total`. The parts add up to it.
std::size_t PartOf(std::size_t total, std::size_t shards, std::size_t index) {
  return total / shards + (index < total % shards ? 1 : 0);
}

}  // namespace

// A key has at most one of an entry, a pending fill and writes under way.
struct Store::Shard {
  Shard(const PolicyKind& policy, std::size_t max_bytes, std::size_t max_entries, Duration max_ttl)
      : max_ttl(max_ttl), entries(policy, max_bytes, max_entries) {}

  void Erase(HashedKey key, Removal reason) {
    entries.Erase(key, reason);
    fills.erase(key);
  }

  const Duration max_ttl;
  std::mutex mutex;  // Guards the rest.
  EntryTable entries;
  // These are not charged to `max_bytes`: the limit on calls in flight bounds them.
  KeyIndex<PendingFill*> fills;
  absl::flat_hash_map<std::uint64_t, int> writes;  // By the key's hash.
  int flushes = 0;
};

Store::PendingFill::PendingFill(Shard& shard, HashedKey key, TimePoint now)
    : shard_(shard), key_(key.text), hash_(key.hash), made_(now) {}

Store::PendingFill::~PendingFill() { Finish(nullptr, nullptr, made_); }

void Store::PendingFill::Fill(const Reading& reading, TimePoint now) {
  const TimePoint key_expiry = After(made_, reading.ttl);
  const TimePoint deadline = std::min(key_expiry, After(made_, shard_.max_ttl));
  Entry::Owner entry;
  if (now < deadline && shard_.entries.Admits(key_.size(), reading.value.size())) {
    entry = Entry::Make(key(), reading);
    entry->key_expiry = key_expiry;
    entry->deadline = deadline;
  }
  Finish(&reading, std::move(entry), now);
}

void Store::PendingFill::Share(const Reading& reading) { Finish(&reading, nullptr, made_); }

void Store::PendingFill::DismissFollowers() {
  std::unique_lock lock(shard_.mutex);
  takes_followers_ = false;
  const std::vector<Follower> followers = std::exchange(followers_, {});
  lock.unlock();
  for (const Follower& follower : followers) follower(nullptr);
}

void Store::PendingFill::Finish(const Reading* reading, Entry::Owner entry, TimePoint now) {
  if (std::exchange(finished_, true)) return;
  {
    const std::lock_guard lock(shard_.mutex);
    const auto standing = shard_.fills.find(key());
    if (standing != shard_.fills.end() && *standing == this) {
      shard_.fills.erase(standing);
      if (entry != nullptr) shard_.entries.Insert(std::move(entry), now);
    }
  }
  // Out of the shard, it can gain no follower.
  for (const Follower& follower : std::exchange(followers_, {})) follower(reading);
}

Store::Store(const NearCacheSettings& settings) {
  const PolicyKind& policy = *std::ranges::find(kPolicies, settings.policy, &PolicyKind::name);
  const std::size_t max_entries =
      settings.max_entries < 0 ? SIZE_MAX : static_cast<std::size_t>(settings.max_entries);
  const std::size_t count = std::bit_floor(std::clamp<std::size_t>(
      std::min(settings.max_bytes / kLeastShardBytes, max_entries / kLeastShardEntries), 1,
      kMostShards));
  for (std::size_t i = 0; i < count; ++i) {
    shards_.push_back(std::make_unique<Shard>(policy, PartOf(settings.max_bytes, count, i),
                                              PartOf(max_entries, count, i), settings.max_ttl));
  }
}

Store::~Store() = default;

Store::Lookup Store::Find(std::string_view key, TimePoint now,
                          absl::FunctionRef<void(std::string_view value)> use) {
  const HashedKey hashed = HashedKey::Of(key);
  Shard& shard = ShardOf(hashed.hash);
  const std::lock_guard lock(shard.mutex);
  const Entry* entry = shard.entries.Read(hashed, now);
  if (entry == nullptr) return Lookup::kUnknown;
  if (!entry->found()) return Lookup::kNoSuchKey;
  use(entry->value());
  return Lookup::kValue;
}

void Store::FindSmall(std::span<const std::string_view> keys, std::size_t largest, TimePoint now,
                      Finder use) {
  // Each shard's keys, as a list in their order.
  struct Probe {
    HashedKey key;
    Probe* next;
  };
  absl::FixedArray<Probe, kKeysAtOnce> probes(keys.size());
  std::array<Probe*, kMostShards> firsts{};
  for (std::size_t i = keys.size(); i-- > 0;) {
    const HashedKey key = HashedKey::Of(keys[i]);
    probes[i] = {key, std::exchange(firsts[ShardIndexOf(key.hash)], &probes[i])};
  }

  for (std::size_t index = 0; index < shards_.size(); ++index) {
    Probe* const first = firsts[index];
    if (first == nullptr) continue;
    const std::lock_guard lock(shards_[index]->mutex);
    EntryTable& entries = shards_[index]->entries;
    for (Probe* probe = first; probe != nullptr; probe = probe->next) entries.Prefetch(probe->key);
    for (Probe* probe = first; probe != nullptr; probe = probe->next) {
      Entry* entry = entries.Find(probe->key, now);
      if (entry == nullptr || entry->value().size() > largest) continue;
      entries.CountHit(*entry);
      use(probe - probes.data(), *entry);
    }
  }
}

Store::FillTurn Store::BeginFill(std::string_view key, TimePoint now, Follower follower) {
  const HashedKey hashed = HashedKey::Of(key);
  Shard& shard = ShardOf(hashed.hash);
  std::unique_lock lock(shard.mutex);
  if (shard.flushes > 0 || shard.writes.contains(hashed.hash)) return {};
  if (const auto leader = shard.fills.find(hashed); leader != shard.fills.end()) {
    if (!follower || !(*leader)->takes_followers_) return {};
    (*leader)->followers_.push_back(std::move(follower));
    return {.following = true};
  }
  if (const Entry* entry = shard.entries.Find(hashed, now)) {  // Filled since the caller missed.
    if (!follower) return {};
    const std::string value(entry->value());
    const Reading reading{.found = entry->found(), .value = value};
    lock.unlock();
    follower(&reading);
    return {.following = true};
  }
  auto fill = std::make_unique<PendingFill>(shard, hashed, now);
  shard.fills.insert(fill.get());
  return {.fill = std::move(fill)};
}

std::uint64_t Store::BeginWrite(std::string_view key) {
  const HashedKey hashed = HashedKey::Of(key);
  Shard& shard = ShardOf(hashed.hash);
  const std::lock_guard lock(shard.mutex);
  shard.Erase(hashed, Removal::kWritten);
  ++shard.writes[hashed.hash];
  return hashed.hash;
}

void Store::EndWrite(std::uint64_t write) {
  Shard& shard = ShardOf(write);
  const std::lock_guard lock(shard.mutex);
  if (const auto count = shard.writes.find(write); --count->second == 0) shard.writes.erase(count);
}

void Store::BeginFlush() {
  for (const auto& shard : shards_) {
    const std::lock_guard lock(shard->mutex);
    ++shard->flushes;
  }
  Clear(Removal::kFlushed);
}

void Store::EndFlush() {
  for (const auto& shard : shards_) {
    const std::lock_guard lock(shard->mutex);
    --shard->flushes;
  }
}

void Store::Erase(std::string_view key, Removal reason) {
  const HashedKey hashed = HashedKey::Of(key);
  Shard& shard = ShardOf(hashed.hash);
  const std::lock_guard lock(shard.mutex);
  shard.Erase(hashed, reason);
}

std::size_t Store::EraseIf(KeyFilter filter, Removal reason) {
  std::size_t erased = 0;
  for (const auto& shard : shards_) {
    const std::lock_guard lock(shard->mutex);
    erased += shard->entries.EraseIf(filter, reason);
    absl::erase_if(shard->fills, [&](const PendingFill* fill) { return filter(fill->key_); });
  }
  return erased;
}

std::size_t Store::Clear(Removal reason) {
  return EraseIf([](std::string_view) { return true; }, reason);
}

void Store::Sweep(TimePoint now, absl::FunctionRef<bool()> has_time) {
  constexpr int kEntriesPerTurn = 32;
  for (bool more = true; more && has_time();) {
    more = false;
    for (const auto& shard : shards_) {
      const std::lock_guard lock(shard->mutex);
      int expired = 0;
      while (expired < kEntriesPerTurn && shard->entries.ExpireOne(now)) ++expired;
      more |= expired == kEntriesPerTurn;
    }
  }
}

StoreStats Store::Stats() const {
  StoreStats total;
  for (const auto& shard : shards_) {
    const std::lock_guard lock(shard->mutex);
    const StoreStats& part = shard->entries.stats();
    total.entries += part.entries;
    total.bytes += part.bytes;
    total.hits += part.hits;
    total.misses += part.misses;
    std::ranges::transform(total.removals, part.removals, total.removals.begin(), std::plus());
  }
  return total;
}

std::size_t Store::ShardIndexOf(std::uint64_t hash) const {
  // The top bits, since the tables within a shard use the others.
  return (hash >> 58) & (shards_.size() - 1);
}

}  // namespace cistern::cache
