#ifndef CISTERN_TESTS_END_TO_END_RUNNING_STEADY_LOAD_H_
#define CISTERN_TESTS_END_TO_END_RUNNING_STEADY_LOAD_H_

#include <gtest/gtest.h>

#include <atomic>
#include <cstdint>
#include <functional>
#include <future>
#include <utility>

#include "tests/support/service/fixtures.h"
#include "tests/support/threads.h"
#include "tests/support/wait.h"

namespace cistern::test {

// Repeats a call on several threads until it is stopped. A call that fails, fails the test.
class SteadyLoad {
 public:
  explicit SteadyLoad(std::function<CallStatus()> call) : call_(std::move(call)) {}
  ~SteadyLoad() { Stop(); }

  // Returns when the load has made some more calls.
  void AwaitProgress() const {
    const std::int64_t goal = calls_ + 100;
    EXPECT_TRUE(WaitUntil([&] { return calls_ >= goal || stopped_; }));
  }

  // Gives the number of calls that succeeded.
  std::int64_t Stop() {
    stopped_ = true;
    threads_.wait();
    return calls_;
  }

 private:
  void Work() {
    while (!stopped_) {
      const CallStatus status = call_();
      if (status.ok()) {
        ++calls_;
      } else {
        ADD_FAILURE() << "a call under load failed: " << status;
        stopped_ = true;
      }
    }
  }

  const std::function<CallStatus()> call_;
  std::atomic<bool> stopped_ = false;
  std::atomic<std::int64_t> calls_ = 0;
  std::future<void> threads_ = InBackground([this] { RunTogether(8, [this](int) { Work(); }); });
};

}  // namespace cistern::test

#endif  // CISTERN_TESTS_END_TO_END_RUNNING_STEADY_LOAD_H_
