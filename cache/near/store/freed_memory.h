#ifndef CISTERN_CACHE_NEAR_STORE_FREED_MEMORY_H_
#define CISTERN_CACHE_NEAR_STORE_FREED_MEMORY_H_

namespace cistern::cache {

// Has the allocator give its unused pages back to the system, which it would otherwise do only as
// the process goes on allocating. Slow: not on a loop.
void ReturnFreedMemory();

}  // namespace cistern::cache

#endif  // CISTERN_CACHE_NEAR_STORE_FREED_MEMORY_H_
