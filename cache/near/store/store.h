#ifndef CISTERN_CACHE_NEAR_STORE_STORE_H_
#define CISTERN_CACHE_NEAR_STORE_STORE_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "cache/near/store/entry.h"
#include "cache/near/store/entry_table.h"
#include "cache/near/store/stats.h"
#include "cache/settings.h"
#include "pool/clock.h"

namespace cistern::cache {

// The near cache's memory: readings of keys, bounded by bytes and by count. It has no socket, no
// clock and no thread. Thread-safe; followers are never called under a lock. Lookups do not wait
// for each other, and no caller walks or frees a large store: that is offloaded.
//
// A large store is split into shards, each with its own locks, policy and equal part of the limits.
// A small one is a single shard, so its limits are exact, and so is its order of eviction as long
// as one thread reads it. An entry may take up to half a shard.
class Store {
  struct Shard;

 public:
  // Gets the outcome of another caller's read of the same key: null if that read gave none.
  using Follower = std::function<void(const Reading*)>;

  // Stands for a key while it is read from Redis. Whatever would erase the key's entry revokes
  // this, so an invalidation that overtakes the reply keeps the reply out. Its address is its
  // token: an old reply cannot complete a newer fill. Must not outlive the store.
  class PendingFill {
   public:
    PendingFill(Shard& shard, HashedKey key, TimePoint now);
    PendingFill(const PendingFill&) = delete;
    PendingFill& operator=(const PendingFill&) = delete;
    // Tells any followers that there is no reading.
    ~PendingFill();

    HashedKey key() const { return {key_, hash_}; }

    // Keeps `reading` unless the fill was revoked, and hands it to the followers. Its TTL counts
    // from when the fill began, so the entry cannot outlive the key.
    void Fill(const Reading& reading, TimePoint now);
    // Hands `reading` to the followers, and keeps nothing.
    void Share(const Reading& reading);
    // Tells any followers that there is no reading, and takes no more. It can still be filled.
    void DismissFollowers();

   private:
    friend class Store;

    void Finish(const Reading* reading, Entry::Owner entry, TimePoint now);

    Shard& shard_;
    const std::string key_;
    const std::uint64_t hash_;
    const TimePoint made_;
    bool finished_ = false;
    // Guarded by the shard's lock.
    bool takes_followers_ = true;
    std::vector<Follower> followers_;
  };

  // With neither field set, as while a write is under way, read from Redis and keep nothing.
  struct FillTurn {
    std::unique_ptr<PendingFill> fill;  // Read from Redis, then fill this.
    bool following = false;             // The follower will be called, or has been.
  };

  enum class Lookup { kValue, kNoSuchKey, kUnknown };

  // Runs a slow task on another thread. The task may outlive the store.
  using Offload = std::function<void(std::function<void()>)>;

  // Without `offload`, Clear() and EraseIf() finish their work before they return.
  // REQUIRES: `settings.policy` is one of kPolicyNames.
  explicit Store(const NearCacheSettings& settings, Offload offload = nullptr);
  ~Store();

  // Runs `use` only if the result is kValue, so that the caller can pay for a value before it
  // copies it. `use` runs under a lock, and must not call the store. With kValue it sets
  // `key_expiry`, if given, to when Redis will expire the key.
  Lookup Find(std::string_view key, TimePoint now,
              absl::FunctionRef<void(std::string_view value)> use, TimePoint* key_expiry = nullptr);

  static constexpr std::size_t kKeysAtOnce = 128;  // A good number for FindSmall.
  using Finder = absl::FunctionRef<void(std::size_t index, const Entry& entry)>;
  // As Find, for those of `keys` that are kept with a value of at most `largest` bytes. The others
  // are not counted. Quicker, since it locks each shard once and overlaps the waits for memory.
  // `use` runs under a lock, in no set order.
  void FindSmall(std::span<const std::string_view> keys, std::size_t largest, TimePoint now,
                 Finder use);

  // To be called after kUnknown. Of the callers that miss one key together, the first gets a
  // pending fill and the others follow it. A revoked pending fill takes no more followers.
  // `follower` is null for a caller that may lead but not follow.
  FillTurn BeginFill(std::string_view key, TimePoint now, Follower follower);

  // Erases `key`, and refuses to fill it until EndWrite is given the result. Writes may overlap.
  std::uint64_t BeginWrite(std::string_view key);
  void EndWrite(std::uint64_t write);
  // The same for a write that may change any key.
  void BeginFlush();
  void EndFlush();

  // Each of these revokes pending fills too.
  void Erase(std::string_view key, Removal reason);
  // The keys are gone at once. An offloaded task then frees their entries. Until it has, those
  // count in Stats(), and the keys may not be kept again.
  void EraseIf(KeyFilter filter, Removal reason);
  // Returns how many entries went. They count against `max_bytes` until an offloaded task has freed
  // them.
  std::size_t Clear(Removal reason);

  // Erases expired entries, a few per shard in turn, until none is left or `has_time` says no.
  void Sweep(TimePoint now, absl::FunctionRef<bool()> has_time);

  StoreStats Stats() const;

 private:
  std::size_t ShardIndexOf(std::uint64_t hash) const;
  Shard& ShardOf(std::uint64_t hash) const { return *shards_[ShardIndexOf(hash)]; }
  void StartTidying() const;

  const Offload offload_;
  std::vector<std::shared_ptr<Shard>>
      shards_;  // A power of two of them. Offloaded tasks hold them.
};

}  // namespace cistern::cache

#endif  // CISTERN_CACHE_NEAR_STORE_STORE_H_
