#ifndef CISTERN_CACHE_NEAR_STORE_KEY_INDEX_H_
#define CISTERN_CACHE_NEAR_STORE_KEY_INDEX_H_

#include <cstddef>
#include <cstdint>

#include "absl/container/flat_hash_set.h"
#include "cache/near/store/entry.h"

namespace cistern::cache {

// Equals any item that a search for `hash` comes to, so that the search reads no item.
struct LikelyKey {
  std::uint64_t hash;
};

// Hashes and compares pointers by the key() of what they point to.
struct ByKey {
  using is_transparent = void;

  static HashedKey KeyOf(HashedKey key) { return key; }
  static HashedKey KeyOf(const auto& pointer) { return pointer->key(); }

  std::size_t operator()(const auto& item) const { return KeyOf(item).hash; }
  bool operator()(const auto& a, const auto& b) const { return KeyOf(a).text == KeyOf(b).text; }

  std::size_t operator()(LikelyKey key) const { return key.hash; }
  bool operator()(const auto& /*item*/, LikelyKey /*key*/) const { return true; }
};

// A set of pointers that is searched by HashedKey.
template <typename Pointer>
using KeyIndex = absl::flat_hash_set<Pointer, ByKey, ByKey>;

}  // namespace cistern::cache

#endif  // CISTERN_CACHE_NEAR_STORE_KEY_INDEX_H_
