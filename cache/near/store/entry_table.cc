#include "cache/near/store/entry_table.h"

#include <algorithm>
#include <utility>
#include <vector>

namespace cistern::cache {

EntryTable::EntryTable(const PolicyKind& policy, std::size_t max_bytes, std::size_t max_entries)
    : max_bytes_(max_bytes),
      max_entries_(max_entries),
      evictable_(policy.evictable),
      policy_(policy.make()) {}

Entry* EntryTable::Find(HashedKey key, TimePoint now) {
  const auto found = index_.find(key);
  if (found == index_.end()) return nullptr;
  Entry& entry = **found;
  if (now < entry.deadline) return &entry;
  Erase(entry, Removal::kExpired);
  return nullptr;
}

const Entry* EntryTable::Read(HashedKey key, TimePoint now) {
  Entry* entry = Find(key, now);
  if (entry == nullptr) {
    ++stats_.misses;
  } else {
    CountHit(*entry);
  }
  return entry;
}

void EntryTable::Prefetch(HashedKey key) const {
  constexpr std::size_t kLine = 64;
  // A small table gains nothing, and there Abseil may assert that equal keys hash alike.
  constexpr std::size_t kSmallTable = 32;
  if (index_.size() <= kSmallTable) return;
  const auto found = index_.find(LikelyKey{key.hash});
  if (found == index_.end()) return;
  const auto* start = reinterpret_cast<const char*>(found->get());
  for (std::size_t line = 0; line < 4; ++line) __builtin_prefetch(start + line * kLine);
}

void EntryTable::CountHit(Entry& entry) {
  ++stats_.hits;
  if (IsEvictable(entry)) policy_->Touch(entry);
}

bool EntryTable::Admits(std::size_t key_size, std::size_t value_size) const {
  constexpr std::size_t kLargestRedisString = std::size_t{512} << 20;
  return max_entries_ > 0 && Entry::Charge(key_size, value_size) <= max_bytes_ &&
         key_size + value_size <= std::min(max_bytes_ / 2, kLargestRedisString);
}

void EntryTable::Insert(Entry::Owner entry, TimePoint now) {
  while (stats_.entries == max_entries_ || stats_.bytes + entry->charge() > max_bytes_) {
    if (ExpireOne(now)) continue;
    Entry* victim = policy_->ChooseVictim();
    if (victim == nullptr) return;
    Erase(*victim, Removal::kEvicted);
  }
  ++stats_.entries;
  stats_.bytes += entry->charge();
  deadlines_.Add(*entry);
  if (IsEvictable(*entry)) policy_->Add(*entry);
  index_.insert(std::move(entry));
}

void EntryTable::Erase(HashedKey key, Removal reason) {
  if (const auto found = index_.find(key); found != index_.end()) Erase(**found, reason);
}

std::size_t EntryTable::EraseIf(KeyFilter filter, Removal reason) {
  std::vector<Entry*> chosen;
  for (const Entry::Owner& entry : index_) {
    if (filter(entry->key().text)) chosen.push_back(entry.get());
  }
  for (Entry* entry : chosen) Erase(*entry, reason);
  return chosen.size();
}

bool EntryTable::ExpireOne(TimePoint now) {
  Entry* earliest = deadlines_.lowest();
  if (earliest == nullptr || now < earliest->deadline) return false;
  Erase(*earliest, Removal::kExpired);
  return true;
}

bool EntryTable::IsEvictable(const Entry& entry) const {
  return evictable_ == Evictable::kAll ||
         (evictable_ == Evictable::kWithTtl && entry.key_expiry != kNever);
}

void EntryTable::Erase(Entry& entry, Removal reason) {
  --stats_.entries;
  stats_.bytes -= entry.charge();
  ++stats_.removals[static_cast<std::size_t>(reason)];
  deadlines_.Remove(entry);
  if (IsEvictable(entry)) policy_->Remove(entry);
  index_.erase(entry.key());
  // Many small entries may give way to a few large ones, which do not pay for so many slots.
  constexpr std::size_t kSlotsAlwaysKept = 128;
  if (index_.capacity() > 8 * index_.size() + kSlotsAlwaysKept) index_.rehash(0);
}

}  // namespace cistern::cache
