#include "cache/near/store/entry.h"

#include <algorithm>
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
  constexpr std::size_t kMallocHeader = 8;
  constexpr std::size_t kMallocAlignment = 16;
  // A slot each in the index, the heap of deadlines and the policy's table, with their spare room.
  constexpr std::size_t kTables = 64;
  const std::size_t block = kMallocHeader + sizeof(Entry) + key_size + value_size;
  return (block + kMallocAlignment - 1) / kMallocAlignment * kMallocAlignment + kTables;
}

}  // namespace cistern::cache
