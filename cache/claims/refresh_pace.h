#ifndef CISTERN_CACHE_CLAIMS_REFRESH_PACE_H_
#define CISTERN_CACHE_CLAIMS_REFRESH_PACE_H_

#include <chrono>
#include <cstddef>
#include <functional>
#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "pool/clock.h"

namespace cistern::cache {

// How often one cache may try for a key's refresh claim: once at a time, with a pause after each
// try. It has no clock, and is not thread-safe.
class RefreshPace {
 public:
  static constexpr Duration kPause = std::chrono::milliseconds(50);
  // The keys that are being tried or are pausing. This bounds the rate of all keys together.
  static constexpr std::size_t kMostKeys = 512;

  // If this is true, call End() when the try is over.
  [[nodiscard]] bool TryBegin(std::string_view key, TimePoint now) {
    if (now >= next_sweep_) {
      absl::erase_if(next_tries_, [now](const auto& entry) { return entry.second <= now; });
      next_sweep_ = now + kPause / 4;
    }
    return next_tries_.size() < kMostKeys && next_tries_.try_emplace(HashOf(key), kNever).second;
  }
  void End(std::string_view key, TimePoint now) { next_tries_[HashOf(key)] = now + kPause; }

 private:
  static std::size_t HashOf(std::string_view key) { return std::hash<std::string_view>()(key); }

  absl::flat_hash_map<std::size_t, TimePoint> next_tries_;  // kNever while a try is under way.
  TimePoint next_sweep_;
};

}  // namespace cistern::cache

#endif  // CISTERN_CACHE_CLAIMS_REFRESH_PACE_H_
