#ifndef CISTERN_TESTS_SUPPORT_THREADS_H_
#define CISTERN_TESTS_SUPPORT_THREADS_H_

#include <functional>
#include <future>
#include <utility>

namespace cistern::test {

// Runs `body(0)` to `body(count - 1)` at the same time, a thread each, and waits for all.
void RunTogether(int count, const std::function<void(int)>& body);

// Runs `function` on a thread of its own. The future's destructor waits for it.
template <typename Function>
[[nodiscard]] auto InBackground(Function function) {
  return std::async(std::launch::async, std::move(function));
}

}  // namespace cistern::test

#endif  // CISTERN_TESTS_SUPPORT_THREADS_H_
