#include "redis/io/loop.h"

#include <pthread.h>

#include <asio/executor_work_guard.hpp>
#include <asio/io_context.hpp>
#include <asio/post.hpp>
#include <asio/steady_timer.hpp>
#include <thread>

namespace cistern::redis {
namespace {

thread_local Loop* current_loop = nullptr;

}  // namespace

struct Loop::State {
  struct Context : asio::io_context {
    using asio::io_context::io_context;
    using asio::io_context::shutdown;
  };

  Context context{1};
  // Makes Asio open its own descriptors now, while there are some to be had.
  asio::steady_timer first_timer{context};
  std::thread thread;
};

Loop::Loop(std::size_t index) : index_(index), state_(std::make_unique<State>()) {
  state_->thread = std::thread([this, &context = state_->context] {
    current_loop = this;
    pthread_setname_np(pthread_self(), "cistern-io");
    const auto keep_running = asio::make_work_guard(context.get_executor());
    context.run();
  });
}

Loop::~Loop() { Stop(); }

Loop* Loop::Current() { return current_loop; }

void Loop::Post(Task task) { asio::post(context(), std::move(task)); }

void Loop::PostAfter(Duration delay, Task task) {
  auto timer = std::make_unique<asio::steady_timer>(context(), delay);
  asio::steady_timer& waiting = *timer;
  waiting.async_wait(
      [timer = std::move(timer), task = std::move(task)](std::error_code) mutable { task(); });
}

void Loop::Stop() {
  if (!state_->thread.joinable()) return;
  Post([this] { context().stop(); });
  state_->thread.join();
}

void Loop::DropTasks() { state_->context.shutdown(); }

asio::io_context& Loop::context() { return state_->context; }

}  // namespace cistern::redis
