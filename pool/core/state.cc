#include "pool/core/state.h"

#include <algorithm>

namespace cistern::pool::core {

Entry* Partition::NextIdle(Affinity affinity) const {
  const auto find = [affinity](auto next, auto end) {
    Entry* last_resort = nullptr;
    for (; next != end; ++next) {
      Entry* entry = next->get();
      if (entry->in_step()) continue;
      if (entry->Suits(affinity)) return entry;
      if (last_resort == nullptr) last_resort = entry;
    }
    return last_resort;
  };
  return options().lifo ? find(idle.rbegin(), idle.rend()) : find(idle.begin(), idle.end());
}

bool Partition::Lacks(Affinity affinity) const {
  auto objects = std::ranges::count(making_for, affinity);
  for (const Entries* entries : {&idle, &lent, &in_transit}) {
    objects += std::ranges::count(*entries, affinity, &Entry::affinity);
  }
  return objects < std::ranges::count(lent, affinity, &Entry::borrower) +
                       std::ranges::count(waiters, affinity, &Waiter::affinity);
}

// A waiter whose own object is lent to another would only get a second one.
Affinity Partition::AffinityToMake() const {
  for (const Waiter& waiter : waiters) {
    if (waiter.affinity == kNoAffinity || Lacks(waiter.affinity)) return waiter.affinity;
  }
  return waiters.front().affinity;
}

}  // namespace cistern::pool::core
