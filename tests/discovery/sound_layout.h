#ifndef CISTERN_TESTS_DISCOVERY_SOUND_LAYOUT_H_
#define CISTERN_TESTS_DISCOVERY_SOUND_LAYOUT_H_

#include <algorithm>
#include <bitset>

#include "redis/discovery/discovery.h"

namespace cistern::test {

inline bool IsDialable(const Address& address) {
  return address.port != 0 && !address.host.empty() && address.socket_path.empty() &&
         std::ranges::all_of(address.host, [](char c) { return c > ' ' && c <= '~' && c != '?'; });
}

// What the router relies on in a cluster's layout, whatever the server said.
inline bool IsSound(const redis::Layout& layout) {
  std::bitset<redis::kSlotCount> served;
  for (const redis::Layout::Shard& shard : layout.shards) {
    if (!IsDialable(shard.primary) || !std::ranges::all_of(shard.replicas, IsDialable) ||
        std::ranges::count(shard.replicas, shard.primary) > 0 || shard.slots.empty()) {
      return false;
    }
    for (const auto& [first, last] : shard.slots) {
      for (std::size_t slot = first; slot <= last; ++slot) {
        if (slot >= served.size() || served[slot]) return false;
        served[slot] = true;
      }
    }
  }
  return served.any();
}

}  // namespace cistern::test

#endif  // CISTERN_TESTS_DISCOVERY_SOUND_LAYOUT_H_
