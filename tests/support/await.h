#ifndef CISTERN_TESTS_SUPPORT_AWAIT_H_
#define CISTERN_TESTS_SUPPORT_AWAIT_H_

#include <future>
#include <utility>

#include "redis/io/coroutines.h"

namespace cistern::test {

// Runs a coroutine on `loop`, and waits for its result. For programs that link cistern_redis.
template <typename T>
T Await(redis::Loop& loop, redis::Async<T> work) {
  std::promise<T> promise;
  std::future<T> result = promise.get_future();
  redis::Spawn(loop, std::move(work), [promise = std::move(promise)](T value) mutable {
    promise.set_value(std::move(value));
  });
  return result.get();
}

}  // namespace cistern::test

#endif  // CISTERN_TESTS_SUPPORT_AWAIT_H_
