#ifndef CISTERN_CACHE_NEAR_NEAR_WRITES_H_
#define CISTERN_CACHE_NEAR_NEAR_WRITES_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "base/published.h"
#include "cache/near/near_cache.h"
#include "redis/protocol/command_batch.h"

namespace cistern::cache {

// The near caches of this process that one cache's writes can make stale. A reload publishes a new
// one, also to a cache that it retires, whose streams may write on.
struct Audience {
  std::vector<std::shared_ptr<NearCache>> same_database;
  // Two addresses may lead to one server, so a command that reaches other databases concerns all.
  std::vector<std::shared_ptr<NearCache>> others;
};

// Keeps the keys that some commands write out of the near caches until Release() or destruction.
// A write's reply can overtake its invalidation, so this is what lets a caller read its own write.
// For one thread at a time.
class NearWrites {
 public:
  // Beyond this many keys it holds back all, so that an endless MULTI takes no more memory.
  static constexpr std::size_t kMostKeys = 100'000;

  // `source` must outlive this object's last Add() or Release().
  explicit NearWrites(const Published<Audience>& source) : source_(&source) {}
  NearWrites(NearWrites&&) = default;
  ~NearWrites() { EndHolds(); }

  // Adds the writes among the commands of `batch` from index `first` on.
  void Add(const redis::CommandBatch& batch, std::size_t first = 0);
  // Also empties any near cache that a reload has made since the first write was added.
  void Release();

  bool empty() const { return audience_ == nullptr; }

 private:
  // What is held back from one near cache.
  struct Hold {
    NearCache* near;  // Kept alive by `audience_`.
    std::vector<std::uint64_t> writes;
    bool all_keys = false;
  };

  void HoldBack(NearCache& near, const redis::CommandBatch& batch, const redis::Command& command);
  void EndHolds();

  const Published<Audience>* source_;
  std::shared_ptr<const Audience> audience_;  // As of the first write; null before it.
  std::vector<Hold> holds_;
};

}  // namespace cistern::cache

#endif  // CISTERN_CACHE_NEAR_NEAR_WRITES_H_
