#ifndef CISTERN_CACHE_NEAR_STORE_ENTRY_INDEX_H_
#define CISTERN_CACHE_NEAR_STORE_ENTRY_INDEX_H_

#include <cstddef>
#include <utility>
#include <vector>

#include "cache/near/store/entry.h"
#include "cache/near/store/key_index.h"

namespace cistern::cache {

// Owns a table's entries, and finds them by key. It is split by hash into parts of a few thousand
// entries, so that to grow, shrink or walk one part is quick however large the table is. Not
// thread-safe.
class EntryIndex {
 public:
  using Part = KeyIndex<Entry::Owner>;
  static constexpr std::size_t kMostParts = 4096;

  // REQUIRES: `parts` is a power of two, and at most kMostParts.
  explicit EntryIndex(std::size_t parts) : parts_(parts), mask_(parts - 1) {}

  const std::vector<Part>& parts() const { return parts_; }

  Entry* Find(HashedKey key) const {
    const Part& part = parts_[PartOf(key)];
    const auto found = part.find(key);
    return found == part.end() ? nullptr : found->get();
  }

  // Starts to load the start of `key`'s entry into the processor's cache.
  void Prefetch(HashedKey key) const {
    constexpr std::size_t kCacheLine = 64;
    // A small part gains nothing, and there Abseil may assert that equal keys hash alike.
    constexpr std::size_t kSmallPart = 32;
    const Part& part = parts_[PartOf(key)];
    if (part.size() <= kSmallPart) return;
    const auto found = part.find(LikelyKey{key.hash});
    if (found == part.end()) return;
    const auto* start = reinterpret_cast<const char*>(found->get());
    for (std::size_t line = 0; line < 4; ++line) __builtin_prefetch(start + line * kCacheLine);
  }

  void Insert(Entry::Owner entry) {
    Part& part = parts_[PartOf(entry->key())];
    part.insert(std::move(entry));
  }

  // Frees `entry`.
  void Erase(const Entry& entry) {
    Part& part = parts_[PartOf(entry.key())];
    part.erase(entry.key());
    // Many small entries may give way to a few large ones, which do not pay for so many slots.
    constexpr std::size_t kSlotsAlwaysKept = 128;
    if (part.capacity() > 8 * part.size() + kSlotsAlwaysKept) part.rehash(0);
  }

 private:
  // The bits below those that choose the shard. A part itself uses the lowest.
  std::size_t PartOf(HashedKey key) const { return (key.hash >> 45) & mask_; }

  std::vector<Part> parts_;
  std::size_t mask_;
};

}  // namespace cistern::cache

#endif  // CISTERN_CACHE_NEAR_STORE_ENTRY_INDEX_H_
