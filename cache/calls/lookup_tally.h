#ifndef CISTERN_CACHE_CALLS_LOOKUP_TALLY_H_
#define CISTERN_CACHE_CALLS_LOOKUP_TALLY_H_

#include <cstdint>

#include "cache/cache.h"
#include "cache/value.h"

namespace cistern::cache {

// Counts one call's lookups, and adds them to the cache's shared counters when it is destroyed.
class LookupTally {
 public:
  explicit LookupTally(Cache& cache) : cache_(cache) {}
  LookupTally(const LookupTally&) = delete;
  LookupTally& operator=(const LookupTally&) = delete;

  ~LookupTally() {
    if (near_hits_ > 0) cache_.lookups().near_hits += near_hits_;
    if (hits_ > 0) cache_.lookups().hits += hits_;
    if (misses_ > 0) cache_.lookups().misses += misses_;
  }

  void Add(const KeyRead& read) {
    ++(read.near_hit ? near_hits_ : read.value.found() ? hits_ : misses_);
    cache_.hot_keys().RecordRead(read.key, read.value.text().size(), now_);
  }

 private:
  Cache& cache_;
  const TimePoint now_ = Now();
  std::uint64_t near_hits_ = 0;
  std::uint64_t hits_ = 0;
  std::uint64_t misses_ = 0;
};

}  // namespace cistern::cache

#endif  // CISTERN_CACHE_CALLS_LOOKUP_TALLY_H_
