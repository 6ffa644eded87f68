#ifndef CISTERN_REDIS_IO_LOOP_H_
#define CISTERN_REDIS_IO_LOOP_H_

#include <cstddef>
#include <memory>
#include <utility>

#include "absl/functional/any_invocable.h"
#include "pool/clock.h"

namespace asio {
class io_context;
}

namespace cistern::redis {

using Task = absl::AnyInvocable<void()>;

// One thread that runs tasks and socket events in turn. Thread-safe. Tasks must not block, and
// those still pending at Stop() are destroyed without being run.
class Loop {
 public:
  // `index` is its place among its Runtime's loops.
  explicit Loop(std::size_t index = 0);
  ~Loop();

  // The loop whose thread this is; null on any other thread.
  static Loop* Current();
  std::size_t index() const { return index_; }

  // Never runs `task` inline. Tasks posted by one thread run in order.
  void Post(Task task);
  void PostAfter(Duration delay, Task task);
  // Calls `method` after `delay`, unless `owner` is gone by then.
  template <typename T>
  void PostAfter(Duration delay, std::weak_ptr<T> owner, void (T::*method)()) {
    PostAfter(delay, [owner = std::move(owner), method] {
      if (const auto alive = owner.lock()) ((*alive).*method)();
    });
  }

  // Waits for the thread to end. Not from that thread.
  void Stop();
  // REQUIRES: stopped. Tasks may hold sockets of other loops, so all loops do this before any goes.
  void DropTasks();

  asio::io_context& context();

 private:
  struct State;
  const std::size_t index_;
  const std::unique_ptr<State> state_;
};

}  // namespace cistern::redis

#endif  // CISTERN_REDIS_IO_LOOP_H_
