#include "redis/io/coroutines.h"

#include <asio/co_spawn.hpp>
#include <asio/io_context.hpp>
#include <asio/redirect_error.hpp>
#include <asio/steady_timer.hpp>
#include <asio/use_awaitable.hpp>
#include <exception>
#include <system_error>

namespace cistern::redis {

void Spawn(Loop& loop, Async<void> work) {
  // From another thread, co_spawn would begin the coroutine there and continue it on the loop.
  loop.Post([&loop, work = std::move(work)]() mutable {
    asio::co_spawn(loop.context(), std::move(work), [](const std::exception_ptr& thrown) {
      if (thrown) std::rethrow_exception(thrown);
    });
  });
}

Async<void> SleepUntil(Loop& loop, TimePoint when) {
  Sleeper sleeper(loop);
  co_await sleeper.SleepUntil(when);
}

struct Sleeper::Timer : asio::steady_timer {
  using asio::steady_timer::steady_timer;
};

Sleeper::Sleeper(Loop& loop) : timer_(std::make_unique<Timer>(loop.context())) {}

Sleeper::~Sleeper() = default;

Async<void> Sleeper::SleepUntil(TimePoint when) {
  std::error_code woken;
  auto token = asio::redirect_error(asio::use_awaitable, woken);
  timer_->expires_at(when);
  co_await timer_->async_wait(token);
}

void Sleeper::Wake() { timer_->cancel(); }

}  // namespace cistern::redis
