#include "cistern/client/request.h"

#include <algorithm>
#include <chrono>
#include <future>
#include <memory>
#include <utility>

#include "absl/status/status.h"
#include "clients/cpp/src/errors.h"
#include "clients/cpp/src/session.h"

namespace cistern::client::internal {

void Unsent::SetTimeout(Duration timeout) { call_->timeout = timeout; }

std::shared_ptr<Call> Unsent::Release(Done done) {
  call_->done = std::move(done);
  return std::move(call_);
}

void Unsent::Start(Done done) {
  constexpr Duration kLongest = std::chrono::years(10);
  const CallPtr call = Release(std::move(done));
  if (!call->status.ok()) return call->done(call->status, call->answer);
  const Duration usual = std::min(session_->settings.timeout, kLongest) + call->extra_time;
  call->deadline = Clock::now() + std::min(call->timeout.value_or(usual), kLongest);
  call->trace = session_->settings.SampledTrace();
  session_->dispatcher.Submit(call);
  if (call->writes) session_->flights.Forget(call->keys);
}

void Unsent::Wait(Done done) {
  if (session_->dispatcher.loop().IsCurrent()) {
    return done(Failure("INVALID_REQUEST", "a callback must not wait for a call"), call_->answer);
  }
  std::promise<void> answered;
  const std::future<void> answer_came = answered.get_future();
  call_->blocks_caller = true;
  Start(
      [&done, answered = std::move(answered)](const absl::Status& status, Answer& answer) mutable {
        done(status, answer);
        answered.set_value();
      });
  answer_came.wait();
}

}  // namespace cistern::client::internal
