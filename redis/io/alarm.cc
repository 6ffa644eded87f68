#include "redis/io/alarm.h"

#include <asio/io_context.hpp>
#include <asio/steady_timer.hpp>
#include <utility>

namespace cistern::redis {

struct Alarm::State {
  explicit State(Loop& loop) : timer(loop.context()) {}

  asio::steady_timer timer;
  TimePoint when = kNever;
  Task task;
};

Alarm::Alarm(Loop& loop) : state_(std::make_shared<State>(loop)) {}

Alarm::~Alarm() = default;

void Alarm::Set(TimePoint when, Task task) {
  if (when == kNever) return Cancel();
  state_->when = when;
  state_->task = std::move(task);
  state_->timer.expires_at(when);
  state_->timer.async_wait([weak = std::weak_ptr(state_), when](std::error_code error) {
    const auto state = weak.lock();
    // Asio cannot cancel a wait that is already due.
    if (error || !state || state->when != when) return;
    state->when = kNever;
    std::exchange(state->task, nullptr)();
  });
}

void Alarm::Cancel() {
  state_->when = kNever;
  state_->task = nullptr;
  state_->timer.cancel();
}

TimePoint Alarm::when() const { return state_->when; }

}  // namespace cistern::redis
