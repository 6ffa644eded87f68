#ifndef CISTERN_CACHE_NEAR_STORE_ENTRY_TABLE_H_
#define CISTERN_CACHE_NEAR_STORE_ENTRY_TABLE_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "cache/near/policies/policy.h"
#include "cache/near/store/entry.h"
#include "cache/near/store/entry_containers.h"
#include "cache/near/store/entry_index.h"
#include "cache/near/store/stats.h"
#include "pool/clock.h"

namespace cistern::cache {

// Must be thread-safe, and give one answer for a key for as long as it lives.
using KeyFilter = std::function<bool(std::string_view key)>;

struct TableLimits {
  // Whether an entry of this size may be kept at all.
  bool Admits(std::size_t key_size, std::size_t value_size) const;

  std::size_t max_bytes;
  std::size_t max_entries;
};

// The entries of one shard, held within its limits. Not thread-safe, but Peek(), IsLive() and
// Prefetch() read nothing that Touch() writes.
//
// The two methods that may remove any number of entries return at once, and leave work behind:
// Clear() detaches the contents for another thread to free, and EraseIf() hides keys until Purge()
// has been through the index.
class EntryTable {
 public:
  // Every entry is in `index` and in `deadlines`, and is known to `policy` if it is evictable.
  struct Contents {
    EntryIndex index;
    std::unique_ptr<Policy> policy;
    EntryHeap<&Entry::deadline, &Entry::deadline_position> deadlines;
    std::size_t bytes = 0;
  };

  // With more filters than this waiting to be purged, the table is cleared.
  static constexpr std::size_t kMostFilters = 16;

  EntryTable(const PolicyKind& policy, TableLimits limits);

  // The entry for `key`, live or not, or null. Valid until the table next changes.
  Entry* Peek(HashedKey key) const { return contents_.index.Find(key); }
  // Whether `entry` may be served: it has not expired, and no filter hides it.
  bool IsLive(const Entry& entry, TimePoint now) const {
    return now < entry.deadline && (filters_.empty() || FilterOf(entry) == nullptr);
  }
  void Prefetch(HashedKey key) const { contents_.index.Prefetch(key); }

  // Tells the policy that `entries` were read, in that order.
  void Touch(std::span<Entry* const> entries);
  void CountLookups(std::int64_t hits, std::int64_t misses);

  // Keeps `entry` if there is room or the policy can make it, and no filter hides its key.
  // REQUIRES: the limits admit its sizes, and its key is not in the table.
  void Insert(Entry::Owner entry, TimePoint now);

  void Erase(Entry& entry, Removal reason);
  // REQUIRES: `entry` is not live.
  void EraseDead(Entry& entry);
  // The entry with the earliest deadline, if that has passed.
  Entry* FirstExpired(TimePoint now) const;

  // Returns how many entries went.
  std::size_t Clear(Removal reason);
  // What one Clear() detached, if any is left. Its bytes count against the limit until OnFreed().
  std::optional<Contents> TakeDetached();
  void OnFreed(std::size_t bytes) { detached_bytes_ -= bytes; }

  void EraseIf(std::shared_ptr<const KeyFilter> matches, Removal reason);
  // Erases the hidden entries of one part of the index, and returns their bytes.
  std::size_t Purge();

  // Whether TakeDetached() or Purge() has something to do.
  bool untidy() const { return !detached_.empty() || !filters_.empty(); }
  StoreStats Stats() const;

 private:
  struct Filter {
    std::shared_ptr<const KeyFilter> matches;
    Removal reason;
    std::size_t parts_left;  // To purge.
  };

  Contents MakeContents() const;
  bool IsEvictable(const Entry& entry) const;
  const Filter* FilterOf(const Entry& entry) const;

  const PolicyKind& policy_kind_;
  const TableLimits limits_;
  std::vector<Filter> filters_;
  Contents contents_;
  std::size_t next_part_ = 0;  // To purge.
  std::vector<Contents> detached_;
  std::size_t detached_bytes_ = 0;
  StoreStats counts_;  // All but `entries` and `bytes`.
};

}  // namespace cistern::cache

#endif  // CISTERN_CACHE_NEAR_STORE_ENTRY_TABLE_H_
