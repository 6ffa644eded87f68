#include "tests/support/threads.h"

#include <latch>
#include <vector>

namespace cistern::test {

void RunTogether(int count, const std::function<void(int)>& body) {
  std::latch start(count);
  std::vector<std::future<void>> runs;
  runs.reserve(count);
  for (int index = 0; index < count; ++index) {
    runs.push_back(InBackground([&, index] {
      start.arrive_and_wait();
      body(index);
    }));
  }
  for (std::future<void>& run : runs) run.get();
}

}  // namespace cistern::test
