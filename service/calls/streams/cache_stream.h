#ifndef CISTERN_SERVICE_CALLS_STREAMS_CACHE_STREAM_H_
#define CISTERN_SERVICE_CALLS_STREAMS_CACHE_STREAM_H_

#include <chrono>
#include <memory>
#include <string>
#include <utility>

#include "cache/cache.h"
#include "service/calls/backend.h"
#include "service/rpc/stream.h"

namespace cistern::service {

// A stream that works in steps, one at a time, each with a CallContext of its own.
class CacheStream : public rpc::StreamHandler, public std::enable_shared_from_this<CacheStream> {
 public:
  CacheStream(std::shared_ptr<rpc::Stream> stream, Backend& backend)
      : StreamHandler(std::move(stream)), backend_(backend), trace_id_(TraceIdOf(this->stream())) {}

  void OnEnd() override {
    if (const auto step = step_.lock()) step->Abandon(stream().departure());
  }

 protected:
  Backend& backend() const { return backend_; }

  // Returns the step's Done, which keeps the handler alive and runs `done` on whatever thread ends
  // the step. `context` is cancelled if the caller leaves first.
  Done BeginStep(cache::GrantPtr grant, std::shared_ptr<CallContext> context, Done done) {
    step_ = context;
    return [this, self = shared_from_this(), start = Now(), grant = std::move(grant),
            context = std::move(context), done = std::move(done)](absl::Status outcome) mutable {
      if (backend_.slow_calls.IsSlow(start)) {
        backend_.slow_calls.Write(start, *grant, *context, outcome, trace_id_);
      }
      done(std::move(outcome));
    };
  }

  // If the cache's budget is full, asks for OnWake(), when the stream should try again.
  bool MustWaitForRoom(const cache::Grant& grant) const {
    if (grant.cache->account().HasRoom()) return false;
    stream().WakeAfter(std::chrono::milliseconds(10));
    return true;
  }

 private:
  Backend& backend_;
  const std::string trace_id_;
  std::weak_ptr<CallContext> step_;
};

}  // namespace cistern::service

#endif  // CISTERN_SERVICE_CALLS_STREAMS_CACHE_STREAM_H_
