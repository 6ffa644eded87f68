#ifndef CISTERN_REDIS_PROTOCOL_SLOT_H_
#define CISTERN_REDIS_PROTOCOL_SLOT_H_

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace cistern::redis {

using Slot = std::uint16_t;
inline constexpr std::size_t kSlotCount = 16384;

// The key's slot in a Redis Cluster, by its hash tag if it has one.
Slot SlotOf(std::string_view key);

}  // namespace cistern::redis

#endif  // CISTERN_REDIS_PROTOCOL_SLOT_H_
