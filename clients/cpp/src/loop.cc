#include "clients/cpp/src/loop.h"

#include <grpcpp/alarm.h>

#include <algorithm>
#include <chrono>
#include <memory>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "absl/functional/any_invocable.h"
#include "absl/functional/function_ref.h"

namespace cistern::client::internal {
namespace {

thread_local const Loop* current_loop = nullptr;

}  // namespace

bool Loop::IsCurrent() const { return current_loop == this; }

void Loop::Enter(absl::FunctionRef<void()> work) {
  const std::scoped_lock lock(mutex_);
  const bool was_idle = completed_.empty();
  work();
  if (IsCurrent() || stopping_) return;  // The loop flushes once, after all its callbacks.
  hooks_.flush();
  if (was_idle && !completed_.empty()) Interrupt();
}

void Loop::Stop() {
  Enter([this] {
    stopping_ = true;
    if (thread_.joinable()) Interrupt();
  });
  if (thread_.joinable()) thread_.join();
}

void Loop::WakeBy(TimePoint time) {
  if (time >= alarm_at_ || stopping_) return;
  alarm_at_ = time;
  if (!thread_.joinable()) {
    thread_ = std::thread([this] { Run(); });
  } else if (!IsCurrent()) {
    Interrupt();
  }
}

void* Loop::Tag(absl::AnyInvocable<void(bool ok)> handler) {
  ++tags_;
  return new Handler(std::move(handler));
}

void Loop::Interrupt() {
  auto alarm = std::make_shared<grpc::Alarm>();
  alarm->Set(&queue_, gpr_time_0(GPR_CLOCK_MONOTONIC), Tag([alarm](bool) {}));
}

void Loop::Run() {
  current_loop = this;
  std::unique_lock lock(mutex_);
  while (!stopping_ || tags_ > 0 || !completed_.empty()) {
    if (std::vector<CallPtr> calls = std::exchange(completed_, {}); !calls.empty()) {
      lock.unlock();
      for (const CallPtr& call : calls)
        std::exchange(call->done, nullptr)(call->status, call->answer);
      calls.clear();
      lock.lock();
    }
    if (Clock::now() >= alarm_at_) {
      alarm_at_ = TimePoint::max();
      hooks_.alarm();
    }
    hooks_.flush();
    if (stopping_ && tags_ == 0) continue;
    const Duration wait = completed_.empty()
                              ? std::min<Duration>(alarm_at_ - Clock::now(), std::chrono::hours(1))
                              : Duration::zero();
    lock.unlock();
    void* tag = nullptr;
    bool ok = false;
    const auto outcome =
        queue_.AsyncNext(&tag, &ok,
                         gpr_time_add(gpr_now(GPR_CLOCK_MONOTONIC),
                                      gpr_time_from_nanos(wait.count(), GPR_TIMESPAN)));
    lock.lock();
    if (outcome != grpc::CompletionQueue::GOT_EVENT) continue;
    --tags_;
    (*std::unique_ptr<Handler>(static_cast<Handler*>(tag)))(ok);
  }
}

}  // namespace cistern::client::internal
