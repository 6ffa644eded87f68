#ifndef CISTERN_SERVICE_RPC_ENGINE_POLLER_H_
#define CISTERN_SERVICE_RPC_ENGINE_POLLER_H_

#include <grpcpp/alarm.h>
#include <grpcpp/completion_queue.h>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <thread>
#include <vector>

#include "service/rpc/call.h"
#include "service/rpc/callers/connection_table.h"
#include "service/rpc/callers/open_calls.h"
#include "service/rpc/engine/connection_cache.h"
#include "service/rpc/engine/routes.h"
#include "service/rpc/engine/tag.h"

namespace cistern::service::rpc {

// A completion queue and its one thread, on which every event of a call therefore arrives.
class Poller {
 public:
  // Seat keeps these. They have a cache line of their own, since every call writes to them.
  struct alignas(64) Counts {
    std::atomic<std::uint64_t> seats = 0;     // Calls that exist, awaited ones too.
    std::atomic<std::uint64_t> accepted = 0;  // Since the start.
    std::atomic<std::uint64_t> open = 0;
  };

  // A call that a drain must end.
  class Drainable {
   public:
    virtual void Drain() = 0;

    std::optional<std::size_t> place;  // The poller's own note of where it keeps the call.

   protected:
    ~Drainable() = default;
  };

  // The references outlive the poller.
  Poller(std::unique_ptr<grpc::ServerCompletionQueue> queue, const MessageLimits& limits,
         const ConnectionTable& connections, OpenCalls& open_calls);

  // `nap` is as in Port::Options.
  void Start(const std::deque<Routes>& services, Duration nap);
  // At most once.
  void Drain();
  // Waits until every call is gone. REQUIRES: the server has shut down.
  void Stop();

  Counts& counts() { return counts_; }

  // The rest is for calls, on the poller's thread.
  grpc::ServerCompletionQueue* queue() const { return queue_.get(); }
  const MessageLimits& limits() const { return limits_; }
  ConnectionCache& connections() { return connections_; }
  OpenCalls& open_calls() { return open_calls_; }
  // Drains `call` now if a drain has begun.
  void Watch(Drainable& call);
  void Forget(Drainable& call);

 private:
  void Poll(Duration nap);
  void OnDrain(bool ok);

  Counts counts_;
  const std::unique_ptr<grpc::ServerCompletionQueue> queue_;
  const MessageLimits& limits_;
  ConnectionCache connections_;
  OpenCalls& open_calls_;
  grpc::Alarm drain_alarm_;
  Tag drain_tag_ = Tag::Of<&Poller::OnDrain>(this);
  bool draining_ = false;
  std::vector<Drainable*> drainables_;
  std::thread thread_;
};

// Each waits for one call of `route`, and when that comes, for another.
void AwaitUnaryCall(Poller& poller, const Route& route);
void AwaitStream(Poller& poller, const Route& route);

}  // namespace cistern::service::rpc

#endif  // CISTERN_SERVICE_RPC_ENGINE_POLLER_H_
