#include "redis/routing/slot.h"

#include <array>

namespace cistern::redis {
namespace {

// CRC-16/XMODEM, a byte at a time.
constexpr auto kCrcOfByte = [] {
  std::array<std::uint16_t, 256> table{};
  for (unsigned byte = 0; byte < table.size(); ++byte) {
    unsigned crc = byte << 8;
    for (int bit = 0; bit < 8; ++bit) crc = (crc << 1) ^ ((crc & 0x8000) != 0 ? 0x1021 : 0);
    table[byte] = static_cast<std::uint16_t>(crc);
  }
  return table;
}();

std::string_view HashedPart(std::string_view key) {
  const std::size_t open = key.find('{');
  if (open == std::string_view::npos) return key;
  const std::size_t close = key.find('}', open);
  if (close == std::string_view::npos || close == open + 1) return key;
  return key.substr(open + 1, close - open - 1);
}

}  // namespace

Slot SlotOf(std::string_view key) {
  std::uint16_t crc = 0;
  for (const unsigned char byte : HashedPart(key)) {
    crc = static_cast<std::uint16_t>(crc << 8) ^ kCrcOfByte[(crc >> 8) ^ byte];
  }
  return crc % kSlotCount;
}

}  // namespace cistern::redis
