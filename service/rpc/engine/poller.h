#ifndef CISTERN_SERVICE_RPC_ENGINE_POLLER_H_
#define CISTERN_SERVICE_RPC_ENGINE_POLLER_H_

#include <grpcpp/alarm.h>
#include <grpcpp/completion_queue.h>

#include <atomic>
#include <cstdint>
#include <deque>
#include <memory>
#include <thread>
#include <unordered_set>

#include "service/rpc/call.h"
#include "service/rpc/engine/routes.h"
#include "service/rpc/engine/tag.h"
#include "service/rpc/engine/upload_turns.h"

namespace cistern::service::rpc {

// A completion queue and its one thread, on which every event of a call therefore arrives.
class Poller {
 public:
  // Keeps the poller from stopping. Each call has one, as the part that is destroyed last.
  class Seat {
   public:
    explicit Seat(Poller& poller) : poller_(poller) { ++poller_.seats_; }
    Seat(const Seat&) = delete;
    Seat& operator=(const Seat&) = delete;
    ~Seat();

    // Counts the call as open.
    void Take();

   private:
    Poller& poller_;
    bool taken_ = false;
  };

  // A call that a drain must end.
  class LongCall {
   public:
    virtual void Drain() = 0;

   protected:
    ~LongCall() = default;
  };

  Poller(std::unique_ptr<grpc::ServerCompletionQueue> queue, const MessageLimits& limits);

  // `nap` is as in Port::Options.
  void Start(const std::deque<Routes>& services, Duration nap);
  // At most once.
  void Drain();
  // Waits until every call is gone. REQUIRES: the server has shut down.
  void Stop();

  std::uint64_t accepted_calls() const { return accepted_calls_; }
  std::uint64_t open_calls() const { return open_calls_; }

  // The rest is for calls, on the poller's thread.
  grpc::ServerCompletionQueue* queue() const { return queue_.get(); }
  const MessageLimits& limits() const { return limits_; }
  UploadTurns& uploads() { return uploads_; }
  // Drains `call` now if a drain has begun.
  void Watch(LongCall& call);
  void Forget(LongCall& call) { long_calls_.erase(&call); }

 private:
  void Poll(Duration nap);
  void OnDrain(bool ok);

  const std::unique_ptr<grpc::ServerCompletionQueue> queue_;
  const MessageLimits& limits_;
  std::atomic<std::uint64_t> seats_ = 0;
  std::atomic<std::uint64_t> accepted_calls_ = 0;
  std::atomic<std::uint64_t> open_calls_ = 0;
  grpc::Alarm drain_alarm_;
  Tag drain_tag_ = Tag::Of<&Poller::OnDrain>(this);
  bool draining_ = false;
  std::unordered_set<LongCall*> long_calls_;
  UploadTurns uploads_{*queue_};
  std::thread thread_;
};

// Each waits for one call of `route`, and when that comes, for another.
void AwaitUnaryCall(Poller& poller, const Route& route);
void AwaitStream(Poller& poller, const Route& route);

}  // namespace cistern::service::rpc

#endif  // CISTERN_SERVICE_RPC_ENGINE_POLLER_H_
