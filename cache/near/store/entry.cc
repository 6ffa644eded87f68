#include "cache/near/store/entry.h"

#include <algorithm>
#include <bit>
#include <new>
#include <type_traits>

#include "absl/hash/hash.h"
#include "absl/strings/string_view.h"

namespace cistern::cache {

static_assert(std::is_trivially_destructible_v<Entry>, "Entry::Deleter runs no destructor");

HashedKey HashedKey::Of(std::string_view text) {
  return {text, absl::HashOf(absl::string_view(text.data(), text.size()))};
}

Entry::Entry(HashedKey key, const Reading& reading)
    : found_(reading.found),
      key_size_(static_cast<std::uint32_t>(key.text.size())),
      value_size_(static_cast<std::uint32_t>(reading.value.size())),
      hash_(key.hash) {}

Entry::Owner Entry::Make(HashedKey key, const Reading& reading) {
  auto* block =
      static_cast<char*>(::operator new(sizeof(Entry) + key.text.size() + reading.value.size()));
  char* value = std::ranges::copy(key.text, block + sizeof(Entry)).out;
  std::ranges::copy(reading.value, value);
  return Owner(new (block) Entry(key, reading));
}

std::size_t Entry::Charge(std::size_t key_size, std::size_t value_size) {
  // A slot each in the index, the heap of deadlines and the policy's table, with their spare room.
  constexpr std::size_t kTables = 64;
  const std::size_t block = sizeof(Entry) + key_size + value_size;
  // jemalloc has four sizes of block between each power of two and the next.
  const std::size_t step = std::bit_floor(block) / 4;
  return (block + step - 1) / step * step + kTables;
}

}  // namespace cistern::cache
