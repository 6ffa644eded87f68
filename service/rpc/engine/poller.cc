#include "service/rpc/engine/poller.h"

#include <pthread.h>

#include <chrono>
#include <utility>

namespace cistern::service::rpc {
namespace {

// A call that finds none of these waiting goes through a queue under a server-wide lock.
constexpr int kAwaitedCallsPerMethod = 32;

}  // namespace

Poller::Poller(std::unique_ptr<grpc::ServerCompletionQueue> queue, const MessageLimits& limits,
               const ConnectionTable& connections, OpenCalls& open_calls)
    : queue_(std::move(queue)),
      limits_(limits),
      connections_(connections),
      open_calls_(open_calls) {}

void Poller::Start(const std::deque<Routes>& services, Duration nap) {
  for (const Routes& routes : services) {
    for (const Route& route : routes.all()) {
      const auto await = route.kind == Upload::Kind::kUnary ? AwaitUnaryCall : AwaitStream;
      for (int i = 0; i < kAwaitedCallsPerMethod; ++i) await(*this, route);
    }
  }
  thread_ = std::thread(&Poller::Poll, this, nap);
}

void Poller::Poll(Duration nap) {
  pthread_setname_np(pthread_self(), "cistern-rpc");
  const gpr_timespec patience = nap > Duration::zero() ? gpr_inf_past(GPR_CLOCK_MONOTONIC)
                                                       : gpr_inf_future(GPR_CLOCK_MONOTONIC);
  void* tag = nullptr;
  bool ok = false;
  for (;;) {
    switch (queue_->AsyncNext(&tag, &ok, patience)) {
      case grpc::CompletionQueue::GOT_EVENT:
        static_cast<const Tag*>(tag)->Run(ok);
        break;
      case grpc::CompletionQueue::TIMEOUT:
        std::this_thread::sleep_for(nap);
        break;
      case grpc::CompletionQueue::SHUTDOWN:
        return;
    }
  }
}

void Poller::Drain() {
  drain_alarm_.Set(queue_.get(), std::chrono::system_clock::now(), &drain_tag_);
}

void Poller::Stop() {
  // No operation may start on a queue that has been shut down.
  while (counts_.seats > 0) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  queue_->Shutdown();
  thread_.join();
}

void Poller::Watch(Drainable& call) {
  if (draining_) return call.Drain();
  call.place = drainables_.size();
  drainables_.push_back(&call);
}

void Poller::Forget(Drainable& call) {
  if (!call.place) return;
  const std::size_t place = *call.place;
  drainables_[place] = drainables_.back();
  drainables_[place]->place = place;
  drainables_.pop_back();
  call.place.reset();
}

void Poller::OnDrain(bool /*ok*/) {
  draining_ = true;
  for (Drainable* call : std::exchange(drainables_, {})) {
    call->place.reset();
    call->Drain();
  }
}

}  // namespace cistern::service::rpc
