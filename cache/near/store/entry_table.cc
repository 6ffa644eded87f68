#include "cache/near/store/entry_table.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace cistern::cache {
namespace {

// The most that one part of the index stands for.
constexpr std::size_t kBytesPerIndexPart = std::size_t{1} << 20;
constexpr std::size_t kEntriesPerIndexPart = 4096;
// A table of up to this size, about 200 entries at most, leaves no work behind.
constexpr std::size_t kSmallTableBytes = std::size_t{32} << 10;

}  // namespace

bool TableLimits::Admits(std::size_t key_size, std::size_t value_size) const {
  constexpr std::size_t kLargestRedisString = std::size_t{512} << 20;
  return max_entries > 0 && Entry::Charge(key_size, value_size) <= max_bytes &&
         key_size + value_size <= std::min(max_bytes / 2, kLargestRedisString);
}

EntryTable::EntryTable(const PolicyKind& policy, TableLimits limits)
    : policy_kind_(policy), limits_(limits), contents_(MakeContents()) {}

EntryTable::Contents EntryTable::MakeContents() const {
  const std::size_t parts =
      std::min({limits_.max_bytes / kBytesPerIndexPart, limits_.max_entries / kEntriesPerIndexPart,
                EntryIndex::kMostParts});
  return {.index = EntryIndex(std::bit_ceil(parts)), .policy = policy_kind_.make()};
}

void EntryTable::Touch(std::span<Entry* const> entries) {
  for (Entry* entry : entries) {
    if (IsEvictable(*entry)) contents_.policy->Touch(*entry);
  }
}

void EntryTable::CountLookups(std::int64_t hits, std::int64_t misses) {
  counts_.hits += hits;
  counts_.misses += misses;
}

void EntryTable::Insert(Entry::Owner entry, TimePoint now) {
  const std::size_t charge = entry->charge();
  if (FilterOf(*entry) != nullptr) return;
  // No live entry is evicted for the sake of memory that is about to be freed.
  if (detached_bytes_ > 0 && detached_bytes_ + contents_.bytes + charge > limits_.max_bytes) return;
  while (contents_.deadlines.size() == limits_.max_entries ||
         contents_.bytes + charge > limits_.max_bytes) {
    if (Entry* expired = FirstExpired(now)) {
      Erase(*expired, Removal::kExpired);
    } else if (Entry* victim = contents_.policy->ChooseVictim()) {
      Erase(*victim, Removal::kEvicted);
    } else {
      return;
    }
  }
  contents_.bytes += charge;
  contents_.deadlines.Add(*entry);
  if (IsEvictable(*entry)) contents_.policy->Add(*entry);
  contents_.index.Insert(std::move(entry));
}

void EntryTable::Erase(Entry& entry, Removal reason) {
  contents_.bytes -= entry.charge();
  ++counts_.removals[static_cast<std::size_t>(reason)];
  contents_.deadlines.Remove(entry);
  if (IsEvictable(entry)) contents_.policy->Remove(entry);
  contents_.index.Erase(entry);
}

void EntryTable::EraseDead(Entry& entry) {
  const Filter* filter = FilterOf(entry);
  Erase(entry, filter != nullptr ? filter->reason : Removal::kExpired);
}

Entry* EntryTable::FirstExpired(TimePoint now) const {
  Entry* earliest = contents_.deadlines.lowest();
  return earliest != nullptr && now >= earliest->deadline ? earliest : nullptr;
}

std::size_t EntryTable::Clear(Removal reason) {
  const std::size_t entries = contents_.deadlines.size();
  filters_.clear();
  if (contents_.bytes <= kSmallTableBytes) {
    while (Entry* entry = contents_.deadlines.lowest()) Erase(*entry, reason);
    return entries;
  }
  counts_.removals[static_cast<std::size_t>(reason)] += static_cast<std::int64_t>(entries);
  detached_bytes_ += contents_.bytes;
  detached_.push_back(std::exchange(contents_, MakeContents()));
  return entries;
}

std::optional<EntryTable::Contents> EntryTable::TakeDetached() {
  if (detached_.empty()) return std::nullopt;
  Contents taken = std::move(detached_.back());
  detached_.pop_back();
  return taken;
}

void EntryTable::EraseIf(std::shared_ptr<const KeyFilter> matches, Removal reason) {
  if (filters_.size() == kMostFilters) {
    Clear(reason);
    return;
  }
  filters_.push_back({std::move(matches), reason, contents_.index.parts().size()});
  while (contents_.bytes <= kSmallTableBytes && !filters_.empty()) Purge();
}

std::size_t EntryTable::Purge() {
  if (filters_.empty()) return 0;
  const std::vector<EntryIndex::Part>& parts = contents_.index.parts();
  std::vector<std::pair<Entry*, Removal>> hidden;
  for (const Entry::Owner& entry : parts[next_part_++ % parts.size()]) {
    if (const Filter* filter = FilterOf(*entry)) hidden.emplace_back(entry.get(), filter->reason);
  }
  const std::size_t before = contents_.bytes;
  for (const auto& [entry, reason] : hidden) Erase(*entry, reason);
  for (Filter& filter : filters_) --filter.parts_left;
  std::erase_if(filters_, [](const Filter& filter) { return filter.parts_left == 0; });
  return before - contents_.bytes;
}

StoreStats EntryTable::Stats() const {
  StoreStats stats = counts_;
  stats.entries = contents_.deadlines.size();
  stats.bytes = contents_.bytes;
  return stats;
}

bool EntryTable::IsEvictable(const Entry& entry) const {
  return policy_kind_.evictable == Evictable::kAll ||
         (policy_kind_.evictable == Evictable::kWithTtl && entry.key_expiry != kNever);
}

const EntryTable::Filter* EntryTable::FilterOf(const Entry& entry) const {
  for (const Filter& filter : filters_) {
    if ((*filter.matches)(entry.key().text)) return &filter;
  }
  return nullptr;
}

}  // namespace cistern::cache
