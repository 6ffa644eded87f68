#ifndef CISTERN_REDIS_IO_COROUTINES_H_
#define CISTERN_REDIS_IO_COROUTINES_H_

// The tools for cold paths. This includes Asio, so include it from .cc files only.
//
// A suspended coroutine always waits on a timer or a socket of its own loop, and no callback owns
// it. So Loop::DropTasks() destroys every frame that is left at shutdown, without resuming it. A
// spawned coroutine must own what it uses, since the one that spawned it may end first.
//
// GCC 12 miscompiles lambdas, braces and conditional operators inside a co_await expression. Give
// each argument a name first, and let co_await be a statement, an initializer or an assigned value.

#include <asio/awaitable.hpp>
#include <cstddef>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include "absl/functional/any_invocable.h"
#include "base/clock.h"
#include "redis/io/async.h"
#include "redis/io/loop.h"
#include "redis/io/workers.h"

namespace cistern::redis {

// Runs `work` on `loop`, never inline. Thread-safe.
void Spawn(Loop& loop, Async<void> work);

template <typename T>
Async<void> PassResult(Async<T> work, absl::AnyInvocable<void(T)> done) {
  T result = co_await std::move(work);
  done(std::move(result));
}

// The same, and calls `done` on `loop` with the result.
template <typename T>
void Spawn(Loop& loop, Async<T> work, std::type_identity_t<absl::AnyInvocable<void(T)>> done) {
  Spawn(loop, PassResult<T>(std::move(work), std::move(done)));
}

Async<void> SleepUntil(Loop& loop, TimePoint when);

// A sleep that can be cut short, for one coroutine at a time. Used only on its loop.
class Sleeper {
 public:
  explicit Sleeper(Loop& loop);
  ~Sleeper();

  Async<void> SleepUntil(TimePoint when);
  // Does nothing if no coroutine sleeps.
  void Wake();

 private:
  struct Timer;
  const std::unique_ptr<Timer> timer_;
};

// Brings what callbacks are given, on any thread, to the one coroutine that owns the inbox. It has
// no limit of its own: hand out senders only for a known number of values.
template <typename T = std::monostate>
class Inbox {
 public:
  explicit Inbox(Loop& loop) : loop_(loop), state_(std::make_shared<State>(loop)) {}
  Inbox(Inbox&&) noexcept = default;

  // Thread-safe. A sender must not be called after the loop has gone. After the inbox has gone,
  // it drops the value.
  std::function<void(T)> Sender() const {
    return [&loop = loop_, weak = std::weak_ptr(state_)](T value) {
      loop.Post([weak, value = std::move(value)]() mutable {
        const std::shared_ptr<State> state = weak.lock();
        if (!state) return;
        state->values.push_back(std::move(value));
        state->receiver.Wake();
      });
    };
  }
  // A Sender() for a callback that has nothing to say.
  std::function<void()> Notifier() const {
    return [send = Sender()] { send(T()); };
  }

  // The oldest value; nothing if none has come by `deadline`.
  Async<std::optional<T>> ReceiveUntil(TimePoint deadline) {
    while (state_->values.empty()) {
      if (Now() >= deadline) co_return std::nullopt;
      co_await state_->receiver.SleepUntil(deadline);
    }
    std::optional<T> value = std::move(state_->values.front());
    state_->values.pop_front();
    co_return value;
  }
  Async<T> Receive() {
    std::optional<T> value = co_await ReceiveUntil(kNever);
    co_return *std::move(value);
  }

 private:
  struct State {
    explicit State(Loop& loop) : receiver(loop) {}

    Sleeper receiver;
    std::deque<T> values;
  };

  Loop& loop_;
  std::shared_ptr<State> state_;  // Senders lock it only on the loop.
};

// Runs all of `work` at once on `loop`, which is the caller's, and gives the results in its order.
template <typename T>
Async<std::vector<T>> SideBySide(Loop& loop, std::vector<Async<T>> work) {
  using Numbered = std::pair<std::size_t, T>;
  Inbox<Numbered> inbox(loop);
  for (std::size_t i = 0; i < work.size(); ++i) {
    Spawn(loop, std::move(work[i]),
          [send = inbox.Sender(), i](T result) { send(Numbered(i, std::move(result))); });
  }
  std::vector<T> results(work.size());
  for (std::size_t left = work.size(); left > 0; --left) {
    Numbered result = co_await inbox.Receive();
    results[result.first] = std::move(result.second);
  }
  co_return results;
}

// Runs `job` as Workers::Post() does, while the caller's `loop` goes on. Gives nothing if the job
// is refused, or has not ended by `deadline`; it may then run later, so it must own what it uses.
template <typename T>
Async<std::optional<T>> RunOnWorker(Loop& loop, Workers& workers, std::string subject,
                                    absl::AnyInvocable<T()> job, TimePoint deadline) {
  Inbox<T> inbox(loop);
  Task task = [job = std::move(job), send = inbox.Sender()]() mutable { send(job()); };
  if (!workers.Post(subject, std::move(task))) co_return std::nullopt;
  std::optional<T> result = co_await inbox.ReceiveUntil(deadline);
  co_return result;
}

}  // namespace cistern::redis

#endif  // CISTERN_REDIS_IO_COROUTINES_H_
