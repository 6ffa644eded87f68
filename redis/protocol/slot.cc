#include "redis/protocol/slot.h"

#include <array>

namespace cistern::redis {
namespace {

constexpr std::size_t kStride = 8;

// kCrcTables[n][b] is the CRC-16/XMODEM of the byte b followed by n zeros. The look-ups for one
// stride do not depend on each other, so they overlap.
constexpr auto kCrcTables = [] {
  std::array<std::array<std::uint16_t, 256>, kStride> tables{};
  for (unsigned byte = 0; byte < 256; ++byte) {
    unsigned crc = byte << 8;
    for (auto& table : tables) {
      for (int bit = 0; bit < 8; ++bit) crc = (crc << 1) ^ ((crc & 0x8000) != 0 ? 0x1021 : 0);
      table[byte] = static_cast<std::uint16_t>(crc);
    }
  }
  return tables;
}();

// Takes `kCount` more bytes into `crc`, and off `text`.
template <std::size_t kCount>
unsigned Extend(unsigned crc, std::string_view& text) {
  unsigned next = kCount == 1 ? (crc << 8) & 0xffff : 0;
#pragma GCC unroll 8
  for (std::size_t i = 0; i < kCount; ++i) {
    const unsigned carried = i == 0 ? crc >> 8 : i == 1 ? crc & 0xff : 0;
    next ^= kCrcTables[kCount - 1 - i][static_cast<unsigned char>(text[i]) ^ carried];
  }
  text.remove_prefix(kCount);
  return next;
}

std::string_view HashedPart(std::string_view key) {
  const std::size_t open = key.find('{');
  if (open == std::string_view::npos) return key;
  const std::size_t close = key.find('}', open);
  if (close == std::string_view::npos || close == open + 1) return key;
  return key.substr(open + 1, close - open - 1);
}

}  // namespace

Slot SlotOf(std::string_view key) {
  std::string_view rest = HashedPart(key);
  unsigned crc = 0;
  while (rest.size() >= kStride) crc = Extend<kStride>(crc, rest);
  if (rest.size() >= kStride / 2) crc = Extend<kStride / 2>(crc, rest);
  while (!rest.empty()) crc = Extend<1>(crc, rest);
  return crc % kSlotCount;
}

}  // namespace cistern::redis
