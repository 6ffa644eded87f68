#ifndef CISTERN_CACHE_NEAR_STORE_STATS_H_
#define CISTERN_CACHE_NEAR_STORE_STATS_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace cistern::cache {

// Why an entry left the near cache.
enum class Removal {
  kEvicted,      // To make room.
  kExpired,      // Its key's TTL or `max_ttl` ran out.
  kInvalidated,  // Redis reported a write.
  kWritten,      // A write passed through this process.
  kFlushed,      // FLUSHALL or FLUSHDB.
  kUntracked,    // Invalidations for it could have been missed.
  kCleared,      // By an operator.
};

// Indexed by Removal.
inline constexpr auto kRemovalNames = std::to_array<std::string_view>(
    {"evicted", "expired", "invalidated", "written", "flushed", "untracked", "cleared"});

struct StoreStats {
  std::int64_t removed(Removal reason) const { return removals[static_cast<std::size_t>(reason)]; }

  std::size_t entries = 0;
  std::size_t bytes = 0;
  std::int64_t hits = 0;
  std::int64_t misses = 0;
  std::array<std::int64_t, kRemovalNames.size()> removals{};
};

}  // namespace cistern::cache

#endif  // CISTERN_CACHE_NEAR_STORE_STATS_H_
