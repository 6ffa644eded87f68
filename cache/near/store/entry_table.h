#ifndef CISTERN_CACHE_NEAR_STORE_ENTRY_TABLE_H_
#define CISTERN_CACHE_NEAR_STORE_ENTRY_TABLE_H_

#include <cstddef>
#include <memory>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "cache/near/policies/policy.h"
#include "cache/near/store/entry.h"
#include "cache/near/store/entry_containers.h"
#include "cache/near/store/key_index.h"
#include "cache/near/store/stats.h"
#include "pool/clock.h"

namespace cistern::cache {

using KeyFilter = absl::FunctionRef<bool(std::string_view key)>;

// The entries of one shard, held within its limits. Not thread-safe.
//
// Every entry is in `index_` and in `deadlines_`, and is known to `policy_` if it is evictable.
class EntryTable {
 public:
  EntryTable(const PolicyKind& policy, std::size_t max_bytes, std::size_t max_entries);

  // The live entry for `key`, or null. Valid until the table next changes.
  Entry* Find(HashedKey key, TimePoint now);
  // As Find, and counts as a hit or a miss.
  const Entry* Read(HashedKey key, TimePoint now);
  void CountHit(Entry& entry);
  // Starts to load the start of `key`'s entry into the processor's cache.
  void Prefetch(HashedKey key) const;

  // Whether an entry of this size may be kept at all.
  bool Admits(std::size_t key_size, std::size_t value_size) const;
  // Keeps `entry` if the policy can make room for it.
  // REQUIRES: Admits() its sizes, and its key is not in the table.
  void Insert(Entry::Owner entry, TimePoint now);

  void Erase(HashedKey key, Removal reason);
  std::size_t EraseIf(KeyFilter filter, Removal reason);
  // Erases the entry with the earliest deadline if that has passed, and says whether it did.
  bool ExpireOne(TimePoint now);

  const StoreStats& stats() const { return stats_; }

 private:
  bool IsEvictable(const Entry& entry) const;
  void Erase(Entry& entry, Removal reason);

  const std::size_t max_bytes_;
  const std::size_t max_entries_;
  const Evictable evictable_;
  const std::unique_ptr<Policy> policy_;
  KeyIndex<Entry::Owner> index_;
  EntryHeap<&Entry::deadline, &Entry::deadline_position> deadlines_;
  StoreStats stats_;
};

}  // namespace cistern::cache

#endif  // CISTERN_CACHE_NEAR_STORE_ENTRY_TABLE_H_
