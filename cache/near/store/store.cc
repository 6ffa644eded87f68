#include "cache/near/store/store.h"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "absl/container/fixed_array.h"
#include "cache/near/policies/policy.h"
#include "cache/near/store/freed_memory.h"
#include "cache/near/store/shard.h"

namespace cistern::cache {
namespace {

constexpr std::size_t kLeastShardBytes = std::size_t{8} << 20;
constexpr std::size_t kLeastShardEntries = 8192;
constexpr std::size_t kMostShards = 64;
// The allocator is left to reuse less than this.
constexpr std::size_t kFreedBytesWorthReturning = std::size_t{4} << 20;

// Shard `index`'s part of `total`. The parts add up to it.
std::size_t PartOf(std::size_t total, std::size_t shards, std::size_t index) {
  return total / shards + (index < total % shards ? 1 : 0);
}

}  // namespace

Store::PendingFill::PendingFill(Shard& shard, HashedKey key, TimePoint now)
    : shard_(shard), key_(key.text), hash_(key.hash), made_(now) {}

Store::PendingFill::~PendingFill() { Finish(nullptr, nullptr, made_); }

void Store::PendingFill::Fill(const Reading& reading, TimePoint now) {
  const TimePoint key_expiry = After(made_, reading.ttl);
  const TimePoint deadline = std::min(key_expiry, After(made_, shard_.max_ttl));
  Entry::Owner entry;
  if (now < deadline && shard_.limits.Admits(key_.size(), reading.value.size())) {
    entry = Entry::Make(key(), reading);
    entry->key_expiry = key_expiry;
    entry->deadline = deadline;
  }
  Finish(&reading, std::move(entry), now);
}

void Store::PendingFill::Share(const Reading& reading) { Finish(&reading, nullptr, made_); }

void Store::PendingFill::DismissFollowers() {
  MutexLock lock(shard_.table.mutex);
  takes_followers_ = false;
  const std::vector<Follower> followers = std::exchange(followers_, {});
  lock.Unlock();
  for (const Follower& follower : followers) follower(nullptr);
}

void Store::PendingFill::Finish(const Reading* reading, Entry::Owner entry, TimePoint now) {
  if (std::exchange(finished_, true)) return;
  {
    const MutexLock lock(shard_.table.mutex);
    const auto standing = shard_.fills.find(key());
    if (standing != shard_.fills.end() && *standing == this) {
      shard_.fills.erase(standing);
      if (entry != nullptr) shard_.table.Write()->Insert(std::move(entry), now);
    }
  }
  // Out of the shard, it can gain no follower.
  for (const Follower& follower : std::exchange(followers_, {})) follower(reading);
}

Store::Store(const NearCacheSettings& settings, Offload offload) : offload_(std::move(offload)) {
  const PolicyKind& policy = *std::ranges::find(kPolicies, settings.policy, &PolicyKind::name);
  const std::size_t max_entries =
      settings.max_entries < 0 ? SIZE_MAX : static_cast<std::size_t>(settings.max_entries);
  const std::size_t count = std::bit_floor(std::clamp<std::size_t>(
      std::min(settings.max_bytes / kLeastShardBytes, max_entries / kLeastShardEntries), 1,
      kMostShards));
  for (std::size_t i = 0; i < count; ++i) {
    const TableLimits limits{PartOf(settings.max_bytes, count, i), PartOf(max_entries, count, i)};
    shards_.push_back(std::make_shared<Shard>(policy, limits, settings.max_ttl));
  }
}

Store::~Store() = default;

Store::Lookup Store::Find(std::string_view key, TimePoint now,
                          absl::FunctionRef<void(std::string_view value)> use,
                          TimePoint* key_expiry) {
  const HashedKey hashed = HashedKey::Of(key);
  Shard& shard = ShardOf(hashed.hash);
  {
    const SharedTable::Reader entries(shard.table);
    Entry* entry = entries->Peek(hashed);
    if (entry != nullptr && entries->IsLive(*entry, now)) {
      entries.CountHit(*entry);
      if (!entry->found()) return Lookup::kNoSuchKey;
      if (key_expiry != nullptr) *key_expiry = entry->key_expiry;
      use(entry->value());
      return Lookup::kValue;
    }
    entries.CountMiss();
    if (entry == nullptr) return Lookup::kUnknown;
  }
  const MutexLock lock(shard.table.mutex);
  shard.FindLive(hashed, now);  // Erases the dead entry.
  return Lookup::kUnknown;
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

  // Returns the first probe that finds a dead entry, which a reader cannot erase.
  const auto read = [&](Shard& shard, Probe* first) -> Probe* {
    const SharedTable::Reader entries(shard.table);
    for (Probe* probe = first; probe != nullptr; probe = probe->next) entries->Prefetch(probe->key);
    for (Probe* probe = first; probe != nullptr; probe = probe->next) {
      Entry* entry = entries->Peek(probe->key);
      if (entry == nullptr) continue;
      if (!entries->IsLive(*entry, now)) return probe;
      if (entry->value().size() > largest) continue;
      entries.CountHit(*entry);
      use(probe - probes.data(), *entry);
    }
    return nullptr;
  };
  for (std::size_t index = 0; index < shards_.size(); ++index) {
    Shard& shard = *shards_[index];
    for (Probe* next = firsts[index]; next != nullptr;) {
      const Probe* dead = read(shard, next);
      if (dead == nullptr) break;
      const MutexLock lock(shard.table.mutex);
      shard.FindLive(dead->key, now);
      next = dead->next;
    }
  }
}

Store::FillTurn Store::BeginFill(std::string_view key, TimePoint now, Follower follower) {
  const HashedKey hashed = HashedKey::Of(key);
  Shard& shard = ShardOf(hashed.hash);
  MutexLock lock(shard.table.mutex);
  if (shard.flushes > 0 || shard.writes.contains(hashed.hash)) return {};
  if (const auto leader = shard.fills.find(hashed); leader != shard.fills.end()) {
    if (!follower || !(*leader)->takes_followers_) return {};
    (*leader)->followers_.push_back(std::move(follower));
    return {.following = true};
  }
  if (const Entry* entry = shard.FindLive(hashed, now)) {  // Filled since the caller missed.
    if (!follower) return {};
    const std::string value(entry->value());
    const Duration ttl = entry->key_expiry == kNever ? kOff : entry->key_expiry - now;
    const Reading reading{.found = entry->found(), .value = value, .ttl = ttl};
    lock.Unlock();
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
  const MutexLock lock(shard.table.mutex);
  shard.Erase(hashed, Removal::kWritten);
  ++shard.writes[hashed.hash];
  return hashed.hash;
}

void Store::EndWrite(std::uint64_t write) {
  Shard& shard = ShardOf(write);
  const MutexLock lock(shard.table.mutex);
  if (const auto count = shard.writes.find(write); --count->second == 0) shard.writes.erase(count);
}

void Store::BeginFlush() {
  for (const auto& shard : shards_) {
    const MutexLock lock(shard->table.mutex);
    ++shard->flushes;
  }
  Clear(Removal::kFlushed);
}

void Store::EndFlush() {
  for (const auto& shard : shards_) {
    const MutexLock lock(shard->table.mutex);
    --shard->flushes;
  }
}

void Store::Erase(std::string_view key, Removal reason) {
  const HashedKey hashed = HashedKey::Of(key);
  Shard& shard = ShardOf(hashed.hash);
  const MutexLock lock(shard.table.mutex);
  shard.Erase(hashed, reason);
}

void Store::EraseIf(KeyFilter filter, Removal reason) {
  const auto matches = std::make_shared<const KeyFilter>(std::move(filter));
  bool untidy = false;
  for (const auto& shard : shards_) {
    const MutexLock lock(shard->table.mutex);
    shard->table.Write()->EraseIf(matches, reason);
    absl::erase_if(shard->fills, [&](const PendingFill* fill) { return (*matches)(fill->key_); });
    untidy |= shard->AskForTidying();
  }
  if (untidy) StartTidying();
}

std::size_t Store::Clear(Removal reason) {
  std::size_t erased = 0;
  bool untidy = false;
  for (const auto& shard : shards_) {
    const MutexLock lock(shard->table.mutex);
    erased += shard->table.Write()->Clear(reason);
    shard->fills.clear();
    untidy |= shard->AskForTidying();
  }
  if (untidy) StartTidying();
  return erased;
}

void Store::StartTidying() const {
  auto tidy = [shards = shards_] {
    std::size_t freed = 0;
    // The shards take turns, so that whoever waits for one's lock gets it.
    for (bool more = true; std::exchange(more, false);) {
      for (const auto& shard : shards) {
        const std::optional<std::size_t> bytes = shard->TidySome();
        freed += bytes.value_or(0);
        more |= bytes.has_value();
      }
    }
    if (freed >= kFreedBytesWorthReturning) ReturnFreedMemory();
  };
  offload_ ? offload_(std::move(tidy)) : tidy();
}

void Store::Sweep(TimePoint now, absl::FunctionRef<bool()> has_time) {
  constexpr int kEntriesPerTurn = 32;
  for (bool more = true; more && has_time();) {
    more = false;
    for (const auto& shard : shards_) {
      const MutexLock lock(shard->table.mutex);
      if (shard->table.view().FirstExpired(now) == nullptr) continue;
      const SharedTable::Writer entries = shard->table.Write();
      for (int turn = 0; turn < kEntriesPerTurn; ++turn) {
        if (Entry* expired = entries->FirstExpired(now))
          entries->Erase(*expired, Removal::kExpired);
      }
      more |= entries->FirstExpired(now) != nullptr;
    }
  }
}

StoreStats Store::Stats() const {
  StoreStats total;
  for (const auto& shard : shards_) {
    const MutexLock lock(shard->table.mutex);
    const StoreStats part = shard->table.Write()->Stats();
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
