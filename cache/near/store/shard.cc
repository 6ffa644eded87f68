#include "cache/near/store/shard.h"

#include <utility>

namespace cistern::cache {

const Entry* Store::Shard::FindLive(HashedKey key, TimePoint now) {
  Entry* entry = table.view().Peek(key);
  if (entry == nullptr || table.view().IsLive(*entry, now)) return entry;
  table.Write()->EraseDead(*entry);
  return nullptr;
}

void Store::Shard::Erase(HashedKey key, Removal reason) {
  if (Entry* entry = table.view().Peek(key)) table.Write()->Erase(*entry, reason);
  fills.erase(key);
}

bool Store::Shard::AskForTidying() {
  return table.view().untidy() && !std::exchange(tidying_asked, true);
}

std::optional<std::size_t> Store::Shard::TidySome() {
  std::optional<EntryTable::Contents> detached;
  {
    const MutexLock lock(table.mutex);
    tidying_asked = table.view().untidy();
    if (!tidying_asked) return std::nullopt;
    const SharedTable::Writer entries = table.Write();
    detached = entries->TakeDetached();
    if (!detached) return entries->Purge();
  }
  const std::size_t bytes = detached->bytes;
  detached.reset();
  const MutexLock lock(table.mutex);
  table.Write()->OnFreed(bytes);
  return bytes;
}

}  // namespace cistern::cache
