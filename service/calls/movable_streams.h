#ifndef CISTERN_SERVICE_CALLS_MOVABLE_STREAMS_H_
#define CISTERN_SERVICE_CALLS_MOVABLE_STREAMS_H_

#include <atomic>

#include "absl/container/flat_hash_set.h"
#include "pool/mutex.h"
#include "service/rpc/stream.h"

namespace cistern::service {

// The open Multiplex streams. A drain asks their callers to move while the port still listens, so
// that the calls which they make beside the stream do not meet a closed port. Thread-safe.
class MovableStreams {
 public:
  // False after AskAllToMove(). Otherwise Remove() the stream before it is destroyed.
  [[nodiscard]] bool Add(rpc::Stream& stream) {
    const MutexLock lock(mutex_);
    return !moving_ && streams_.insert(&stream).second;
  }
  void Remove(rpc::Stream& stream) {
    const MutexLock lock(mutex_);
    streams_.erase(&stream);
  }

  // Wakes each stream, which then finds moving() true.
  void AskAllToMove() {
    const MutexLock lock(mutex_);
    moving_ = true;
    for (rpc::Stream* stream : streams_) stream->WakeAfter(Duration::zero());
  }

  bool moving() const { return moving_; }
  bool empty() const {
    const MutexLock lock(mutex_);
    return streams_.empty();
  }

 private:
  mutable Mutex mutex_;
  std::atomic<bool> moving_ = false;
  absl::flat_hash_set<rpc::Stream*> streams_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace cistern::service

#endif  // CISTERN_SERVICE_CALLS_MOVABLE_STREAMS_H_
