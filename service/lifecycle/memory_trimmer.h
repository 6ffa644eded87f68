#ifndef CISTERN_SERVICE_LIFECYCLE_MEMORY_TRIMMER_H_
#define CISTERN_SERVICE_LIFECYCLE_MEMORY_TRIMMER_H_

#include <thread>

#include "base/ledger.h"

namespace cistern::service {

// A thread that has the allocator give freed pages back to the system, while resident memory is
// above the budget and growing. The allocator keeps them for seconds, and apart for each thread,
// so a flood would otherwise leave the sum of every thread's peak resident.
class MemoryTrimmer {
 public:
  // `budget` outlives the trimmer.
  explicit MemoryTrimmer(const Account& budget);

 private:
  std::jthread thread_;
};

}  // namespace cistern::service

#endif  // CISTERN_SERVICE_LIFECYCLE_MEMORY_TRIMMER_H_
