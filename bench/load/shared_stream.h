#ifndef CISTERN_BENCH_LOAD_SHARED_STREAM_H_
#define CISTERN_BENCH_LOAD_SHARED_STREAM_H_

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>

#include "bench/load/options.h"
#include "bench/load/report.h"
#include "cistern/v1/cache.grpc.pb.h"

namespace cistern::bench {

// Whatever is the tag of an operation on a completion queue.
class Proceeder {
 public:
  virtual ~Proceeder() = default;
  virtual void Proceed(bool ok) = 0;
};

// One Multiplex stream, which carries the messages of many callers. It opens with the first
// message, and again after a failure. Thread-safe.
class SharedStream {
 public:
  using OnAnswer = std::function<void(const Outcomes&)>;

  // The references must outlive it.
  SharedStream(const LoadOptions& options, v1::CacheService::Stub& stub,
               grpc::CompletionQueue& queue)
      : options_(options), stub_(stub), queue_(queue) {}

  // Keeps a reference to `request` until it calls `on_answer`, on the queue's thread, when the last
  // of its operations has ended.
  void Send(const v1::MultiplexRequest& request, OnAnswer on_answer);
  // Calls `on_closed` after the last operation on the queue. REQUIRES: every message is answered.
  void Close(std::function<void()> on_closed);

 private:
  struct Message {
    const v1::MultiplexRequest* request;
    int unanswered;
    OnAnswer on_answer;
    Outcomes outcomes;
  };
  using Answered = std::deque<Message>;

  struct Event final : Proceeder {
    Event(SharedStream& stream, void (SharedStream::*method)(bool, Answered&))
        : stream(stream), method(method) {}
    void Proceed(bool ok) override;

    SharedStream& stream;
    void (SharedStream::*method)(bool, Answered&);
  };

  // All of these require `mutex_`.
  void OnWritten(bool ok, Answered& answered);
  void OnRead(bool ok, Answered& answered);
  void OnFinished(bool ok, Answered& answered);
  void Advance();

  const LoadOptions& options_;
  v1::CacheService::Stub& stub_;
  grpc::CompletionQueue& queue_;
  Event written_{*this, &SharedStream::OnWritten};
  Event read_{*this, &SharedStream::OnRead};
  Event finished_{*this, &SharedStream::OnFinished};

  std::mutex mutex_;
  std::optional<grpc::ClientContext> context_;
  std::unique_ptr<grpc::ClientAsyncReaderWriter<v1::MultiplexRequest, v1::MultiplexResponse>>
      stream_;
  v1::MultiplexResponse response_;
  grpc::Status status_;
  std::deque<Message> unsent_;
  std::map<std::uint64_t, Message> sent_;  // By the index after its last operation.
  std::uint64_t next_index_ = 0;
  bool writing_ = false;
  bool reading_ = false;
  bool writes_done_ = false;  // The stream takes no more messages.
  bool asked_to_reopen_ = false;
  bool finishing_ = false;
  std::function<void()> on_closed_;
};

}  // namespace cistern::bench

#endif  // CISTERN_BENCH_LOAD_SHARED_STREAM_H_
