#include "cache/near/store/freed_memory.h"

#include <cstddef>

// Each is null unless the program is linked with its allocator: jemalloc, and glibc's.
extern "C" {
[[gnu::weak]] int mallctl(const char* name, void* old_value, std::size_t* old_size, void* new_value,
                          std::size_t new_size);
[[gnu::weak]] int malloc_trim(std::size_t keep) noexcept;
}

namespace cistern::cache {

void ReturnFreedMemory() {
  if (mallctl != nullptr) {
    mallctl("thread.tcache.flush", nullptr, nullptr, nullptr, 0);
    mallctl("arena.4096.purge", nullptr, nullptr, nullptr, 0);  // 4096 is MALLCTL_ARENAS_ALL.
  } else if (malloc_trim != nullptr) {
    malloc_trim(0);
  }
}

}  // namespace cistern::cache
