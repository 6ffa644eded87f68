#ifndef CISTERN_CACHE_NEAR_STORE_SHARD_H_
#define CISTERN_CACHE_NEAR_STORE_SHARD_H_

#include <cstddef>
#include <cstdint>
#include <optional>

#include "absl/container/flat_hash_map.h"
#include "cache/near/store/key_index.h"
#include "cache/near/store/shared_table.h"
#include "cache/near/store/store.h"

namespace cistern::cache {

// The keys of a store that share one table. A key has at most one of an entry, a pending fill and
// writes under way.
struct Store::Shard {
  Shard(const PolicyKind& policy, TableLimits limits, Duration max_ttl)
      : limits(limits), max_ttl(max_ttl), table(policy, limits) {}

  // The live entry for `key`, or null. Erases one that is dead.
  const Entry* FindLive(HashedKey key, TimePoint now) ABSL_EXCLUSIVE_LOCKS_REQUIRED(table.mutex);
  // Erases the key's entry, or revokes its pending fill.
  void Erase(HashedKey key, Removal reason) ABSL_EXCLUSIVE_LOCKS_REQUIRED(table.mutex);

  // Whether the table has work left that no worker has been asked to do. If so, the caller must.
  [[nodiscard]] bool AskForTidying() ABSL_EXCLUSIVE_LOCKS_REQUIRED(table.mutex);
  // Does some of that work, and returns the bytes that it freed. Empty if none was left. Slow.
  std::optional<std::size_t> TidySome() ABSL_LOCKS_EXCLUDED(table.mutex);

  const TableLimits limits;
  const Duration max_ttl;
  SharedTable table;
  // These are not charged to `max_bytes`: the limit on calls in flight bounds them.
  KeyIndex<PendingFill*> fills ABSL_GUARDED_BY(table.mutex);
  absl::flat_hash_map<std::uint64_t, int> writes ABSL_GUARDED_BY(table.mutex);  // By key's hash.
  int flushes ABSL_GUARDED_BY(table.mutex) = 0;
  bool tidying_asked ABSL_GUARDED_BY(table.mutex) = false;
};

}  // namespace cistern::cache

#endif  // CISTERN_CACHE_NEAR_STORE_SHARD_H_
