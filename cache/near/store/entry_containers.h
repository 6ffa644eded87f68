#ifndef CISTERN_CACHE_NEAR_STORE_ENTRY_CONTAINERS_H_
#define CISTERN_CACHE_NEAR_STORE_ENTRY_CONTAINERS_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "cache/near/store/entry.h"

// Containers that keep their links inside the entries, and so remove one without a search. None
// owns its entries, and none is thread-safe.

namespace cistern::cache {

// Entries in the order in which they were appended.
class EntryList {
 public:
  Entry* oldest() const { return oldest_; }  // Null when empty.
  std::size_t size() const { return size_; }
  std::size_t bytes() const { return bytes_; }

  void Append(Entry& entry) {
    Link(entry);
    ++size_;
    bytes_ += entry.charge();
  }

  void Remove(Entry& entry) {
    Unlink(entry);
    --size_;
    bytes_ -= entry.charge();
  }

  void MakeNewest(Entry& entry) {
    if (&entry == newest_) return;
    Unlink(entry);
    Link(entry);
  }

 private:
  void Link(Entry& entry) {
    entry.older = newest_;
    entry.newer = nullptr;
    (newest_ != nullptr ? newest_->newer : oldest_) = &entry;
    newest_ = &entry;
  }

  void Unlink(const Entry& entry) {
    (entry.older != nullptr ? entry.older->newer : oldest_) = entry.newer;
    (entry.newer != nullptr ? entry.newer->older : newest_) = entry.older;
  }

  Entry* oldest_ = nullptr;
  Entry* newest_ = nullptr;
  std::size_t size_ = 0;
  std::size_t bytes_ = 0;
};

// Entries in no order. Each holds its index in the field `kPosition`.
template <std::uint32_t Entry::* kPosition>
class EntryArray {
 public:
  std::size_t size() const { return entries_.size(); }
  Entry& operator[](std::size_t index) const { return *entries_[index]; }

  void Append(Entry& entry) {
    entries_.push_back(nullptr);
    Place(entry, size() - 1);
  }

  // The last entry fills the gap.
  void Remove(Entry& entry) {
    Place(*entries_.back(), entry.*kPosition);
    entries_.pop_back();
    if (size() < entries_.capacity() / 4) entries_.shrink_to_fit();
  }

  void Swap(std::size_t a, std::size_t b) {
    Entry& first = *entries_[a];
    Place(*entries_[b], a);
    Place(first, b);
  }

 private:
  void Place(Entry& entry, std::size_t index) {
    entries_[index] = &entry;
    entry.*kPosition = static_cast<std::uint32_t>(index);
  }

  std::vector<Entry*> entries_;
};

// A binary min-heap on the field `kRank`.
template <auto kRank, std::uint32_t Entry::* kPosition>
class EntryHeap {
 public:
  Entry* lowest() const { return size() == 0 ? nullptr : &entries_[0]; }
  std::size_t size() const { return entries_.size(); }

  void Add(Entry& entry) {
    entries_.Append(entry);
    Reorder(entry);
  }

  void Remove(Entry& entry) {
    const std::size_t gap = entry.*kPosition;
    entries_.Remove(entry);
    if (gap < size()) Reorder(entries_[gap]);
  }

  // Call after changing the entry's rank.
  void Reorder(Entry& entry) {
    std::size_t index = entry.*kPosition;
    for (; index > 0 && Less(index, (index - 1) / 2); index = (index - 1) / 2) {
      entries_.Swap(index, (index - 1) / 2);
    }
    for (std::size_t child = 2 * index + 1; child < size(); child = 2 * index + 1) {
      if (child + 1 < size() && Less(child + 1, child)) ++child;
      if (!Less(child, index)) break;
      entries_.Swap(index, child);
      index = child;
    }
  }

 private:
  bool Less(std::size_t a, std::size_t b) const { return entries_[a].*kRank < entries_[b].*kRank; }

  EntryArray<kPosition> entries_;
};

}  // namespace cistern::cache

#endif  // CISTERN_CACHE_NEAR_STORE_ENTRY_CONTAINERS_H_
