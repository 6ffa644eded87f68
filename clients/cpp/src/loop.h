#ifndef CISTERN_CLIENTS_CPP_SRC_LOOP_H_
#define CISTERN_CLIENTS_CPP_SRC_LOOP_H_

#include <grpcpp/completion_queue.h>

#include <functional>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "absl/functional/any_invocable.h"
#include "absl/functional/function_ref.h"
#include "clients/cpp/src/call.h"

namespace cistern::client::internal {

// A client's one thread, and the lock on all that this folder's classes hold. It has a completion
// queue, since gRPC 1.51's callback threads sleep for tens of milliseconds after a quiet second.
//
// Enter(), Stop() and IsCurrent() are for any thread. The other methods need the lock.
class Loop {
 public:
  // Both run with the lock held.
  struct Hooks {
    std::function<void()> flush;  // After any change.
    std::function<void()> alarm;  // When the time of WakeBy() has come.
  };

  explicit Loop(Hooks hooks) : hooks_(std::move(hooks)) {}

  // Runs `work` with the lock held.
  void Enter(absl::FunctionRef<void()> work);
  // Returns when every tag has come back, and every callback has run.
  void Stop();
  bool IsCurrent() const;

  // The thread starts at the first of these.
  void WakeBy(TimePoint time);
  // `handler` runs with the lock held, when gRPC gives the tag back.
  void* Tag(absl::AnyInvocable<void(bool ok)> handler);
  // Runs the call's `done` on the loop's thread, without the lock.
  void Complete(CallPtr call) { completed_.push_back(std::move(call)); }

  grpc::CompletionQueue& queue() { return queue_; }

 private:
  using Handler = absl::AnyInvocable<void(bool)>;

  void Run();
  void Interrupt();

  const Hooks hooks_;
  std::mutex mutex_;
  grpc::CompletionQueue queue_;
  std::vector<CallPtr> completed_;
  TimePoint alarm_at_ = TimePoint::max();
  int tags_ = 0;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace cistern::client::internal

#endif  // CISTERN_CLIENTS_CPP_SRC_LOOP_H_
