#ifndef CISTERN_CACHE_NEAR_NEAR_WRITES_H_
#define CISTERN_CACHE_NEAR_NEAR_WRITES_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "cache/near/near_cache.h"
#include "redis/protocol/command_batch.h"

namespace cistern::cache {

// Keeps the keys that some commands write out of the near cache until Release() or destruction.
// A write's reply can overtake its invalidation, so this is what lets a caller read its own write.
// For one thread at a time.
class NearWrites {
 public:
  // Beyond this many keys it holds back all, so that an endless MULTI takes no more memory.
  static constexpr std::size_t kMostKeys = 100'000;

  NearWrites() = default;
  NearWrites(NearWrites&&) = default;
  ~NearWrites() { Release(); }

  // Adds the writes among the commands of `batch` from index `first` on. Does nothing if `near` is
  // null. REQUIRES: the same `near` each time.
  void Add(const std::shared_ptr<NearCache>& near, const redis::CommandBatch& batch,
           std::size_t first = 0);
  void Release();

  bool empty() const { return near_ == nullptr; }

 private:
  std::shared_ptr<NearCache> near_;  // Null while nothing is held back.
  std::vector<std::uint64_t> writes_;
  bool all_keys_ = false;
};

}  // namespace cistern::cache

#endif  // CISTERN_CACHE_NEAR_NEAR_WRITES_H_
