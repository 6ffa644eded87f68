#include "service/lifecycle/memory_trimmer.h"

#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstddef>
#include <cstdlib>
#include <cstring>
#include <stop_token>

#include "cache/near/store/freed_memory.h"

namespace cistern::service {
namespace {

constexpr std::size_t kGrowthBetweenTrims = std::size_t{16} << 20;
// The second applies while memory is under half of the budget.
constexpr auto kTrimCheckInterval = std::chrono::milliseconds(10);
constexpr auto kCalmTrimCheckInterval = std::chrono::milliseconds(50);

// `statm` is /proc/self/statm, whose second number counts pages. Zero if it cannot be read.
std::size_t ResidentBytes(int statm) {
  std::array<char, 128> text{};
  if (pread(statm, text.data(), text.size() - 1, 0) <= 0) return 0;
  const char* const second = std::strchr(text.data(), ' ');
  return second != nullptr ? std::strtoull(second, nullptr, 10) * getpagesize() : 0;
}

void TrimUntilStopped(const std::stop_token& stop, const Account& budget) {
  pthread_setname_np(pthread_self(), "cistern-trim");
  // Kept open, since descriptors may run out.
  const int statm = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
  if (statm < 0) return;
  std::size_t lowest = 0;  // Since the last trim.
  while (!stop.stop_requested()) {
    const std::size_t resident = ResidentBytes(statm);
    lowest = std::min(lowest, resident);
    if (resident > std::max(budget.limit(), lowest + kGrowthBetweenTrims)) {
      cache::ReturnFreedMemory();
      lowest = ResidentBytes(statm);
    }
    const bool calm = resident < budget.limit() / 2;
    std::this_thread::sleep_for(calm ? kCalmTrimCheckInterval : kTrimCheckInterval);
  }
  close(statm);
}

}  // namespace

MemoryTrimmer::MemoryTrimmer(const Account& budget)
    : thread_([&budget](const std::stop_token& stop) { TrimUntilStopped(stop, budget); }) {}

}  // namespace cistern::service
