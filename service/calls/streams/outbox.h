#ifndef CISTERN_SERVICE_CALLS_STREAMS_OUTBOX_H_
#define CISTERN_SERVICE_CALLS_STREAMS_OUTBOX_H_

#include <cstddef>
#include <deque>
#include <memory>

#include "cache/multiplex/multiplexer.h"
#include "pool/mutex.h"
#include "service/rpc/stream.h"

namespace cistern::service {

// The responses of a Multiplex stream. It gives gRPC one at a time, and joins into the next all
// that has become ready meanwhile. Thread-safe.
class Outbox final : public cache::Multiplexer::Sink {
 public:
  // `stream` must outlive it. Parts are joined up to `usual_size` bytes.
  Outbox(rpc::Stream& stream, std::size_t usual_size) : stream_(stream), usual_size_(usual_size) {}

  void Add(cache::Answers answers) override;
  // A notice is a small response that nothing is charged for.
  void AddNotice(cache::MultiplexResults::Part notice);
  void AddNotice(const v1::MultiplexResponse& notice) {
    AddNotice({rpc::Serialize(notice), notice.ByteSizeLong()});
  }
  // Either OnSent() or OnWake() follows on the stream.
  void Flush() override;
  // Call it from the stream's OnSent().
  void OnSent();

  // Whether gRPC has been given everything.
  bool empty() const;
  // Whether the caller is so far behind that its requests should wait.
  bool backed_up() const;

 private:
  struct Entry {
    cache::MultiplexResults::Part part;
    std::shared_ptr<const Charge> charge;  // Null for a notice.
  };

  // False if nothing is being sent, and there is nothing to send.
  bool SendNext();

  rpc::Stream& stream_;
  const std::size_t usual_size_;
  mutable Mutex mutex_;
  std::deque<Entry> entries_ ABSL_GUARDED_BY(mutex_);
  std::size_t bytes_ ABSL_GUARDED_BY(mutex_) = 0;
  std::size_t notice_bytes_ ABSL_GUARDED_BY(mutex_) = 0;
  bool sending_ ABSL_GUARDED_BY(mutex_) = false;
};

}  // namespace cistern::service

#endif  // CISTERN_SERVICE_CALLS_STREAMS_OUTBOX_H_
