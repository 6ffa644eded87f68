#ifndef CISTERN_SERVICE_CALLS_STREAMS_CACHE_STREAM_H_
#define CISTERN_SERVICE_CALLS_STREAMS_CACHE_STREAM_H_

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <memory>
#include <string>
#include <utility>

#include "service/calls/backend.h"
#include "service/rpc/stream.h"

namespace cistern::service {

// A refusal of up to this size is covered by what its stream is charged for being open.
inline constexpr std::size_t kLargestFreeRefusal = 2048;

// What the streams of CacheService share. BeginWork() is for one piece of work at a time.
class CacheStream : public rpc::StreamHandler, public std::enable_shared_from_this<CacheStream> {
 public:
  CacheStream(std::shared_ptr<rpc::Stream> stream, Backend& backend)
      : StreamHandler(std::move(stream)), backend_(backend), trace_id_(TraceIdOf(this->stream())) {}

  void OnEnd() override {
    if (const auto work = work_.lock()) work->Abandon(stream().departure());
  }

 protected:
  Backend& backend() const { return backend_; }
  const std::string& trace_id() const { return trace_id_; }

  // With a context of its own, and timed from now.
  Arrival Arrived(const rpc::Payload& payload, cache::OperationKind kind) const {
    return {stream(), payload, stream().NewContext(), Now(), kind};
  }

  // Returns the work's Done, which keeps the handler alive and runs `done` on whatever thread ends
  // the work. `context` is cancelled if the caller leaves first.
  template <typename Callback>
  Done BeginWork(const std::shared_ptr<CallContext>& context, Callback done) {
    work_ = context;
    return [self = shared_from_this(), done = std::move(done)](absl::Status outcome) mutable {
      done(outcome);
    };
  }

  // Tells the job's observer that it has ended. On any thread.
  void Observe(cache::Job& job, const absl::Status& outcome, std::size_t response_bytes) const {
    job.observer.RequestEnded(outcome, response_bytes, [this] { return trace_id_; });
  }

  // If the cache's budget is full, asks for OnWake(), when the stream should try again.
  bool MustWaitForRoom(const cache::Grant& grant) {
    if (grant.cache->account().HasRoom()) {
      pause_ = kFirstPause;
      return false;
    }
    stream().WakeAfter(std::exchange(pause_, std::min(2 * pause_, kLongestPause)));
    return true;
  }

 private:
  // Thousands of streams may wait at once.
  static constexpr Duration kFirstPause = std::chrono::milliseconds(10);
  static constexpr Duration kLongestPause = std::chrono::milliseconds(160);

  Backend& backend_;
  const std::string trace_id_;
  std::weak_ptr<CallContext> work_;
  Duration pause_ = kFirstPause;
};

}  // namespace cistern::service

#endif  // CISTERN_SERVICE_CALLS_STREAMS_CACHE_STREAM_H_
