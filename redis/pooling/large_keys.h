#ifndef CISTERN_REDIS_POOLING_LARGE_KEYS_H_
#define CISTERN_REDIS_POOLING_LARGE_KEYS_H_

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "redis/io/exchange.h"

namespace cistern::redis {

// Remembers up to kCapacity keys of one node whose values were lately large, by their hashes.
// Thread-safe and lock-free. It is a hint: a wrong answer only costs some caller time.
class LargeKeys {
 public:
  static constexpr std::size_t kCapacity = 256;

  // Whether some command of `exchange` names such a key.
  bool AnyIn(const Exchange& exchange) const;

  // Both take an exchange that has ended.
  // Remembers the keys of its large requests and replies.
  void NoteLarge(const Exchange& exchange);
  // Forgets the keys whose values it has shown to be small or gone.
  void ForgetSmall(const Exchange& exchange);

 private:
  static constexpr std::size_t kSlotsPerKey = 4;                        // Where one key may be.
  using Bucket = std::array<std::atomic<std::uint32_t>, kSlotsPerKey>;  // 0 is an empty slot.
  struct Place {
    std::size_t bucket;
    std::uint32_t mark;
  };

  static Place PlaceOf(std::string_view key);
  bool Contains(std::string_view key) const;
  void Add(std::string_view key);
  void Remove(std::string_view key);

  std::array<Bucket, kCapacity / kSlotsPerKey> buckets_{};
  std::atomic<int> count_ = 0;  // While it is 0, no key is hashed.
};

}  // namespace cistern::redis

#endif  // CISTERN_REDIS_POOLING_LARGE_KEYS_H_
