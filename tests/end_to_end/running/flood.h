#ifndef CISTERN_TESTS_END_TO_END_RUNNING_FLOOD_H_
#define CISTERN_TESTS_END_TO_END_RUNNING_FLOOD_H_

#include <grpcpp/generic/generic_stub.h>

#include <atomic>
#include <chrono>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "tests/support/sanitizers.h"
#include "tests/support/service/client.h"
#include "tests/support/threads.h"

namespace cistern::test {

inline constexpr std::size_t kMiB = std::size_t{1} << 20;

// AddressSanitizer's own bookkeeping, and the freed memory that it holds back, count as resident.
inline constexpr std::size_t kMemoryCap = (kSanitized ? 1536 : 512) * kMiB;

// "ok", "late", a reason, or gRPC's message if it gave no reason.
inline std::string OutcomeName(const CallStatus& status) {
  if (status.code == grpc::DEADLINE_EXCEEDED) return "late";
  return status.ok() ? "ok" : status.reason.empty() ? status.message : status.reason;
}

// Calls by OutcomeName().
using Tally = std::map<std::string, int>;

// Starts `count` calls of one request at once, and drops each response as it comes.
class Flood {
 public:
  Flood(const Client& client, const std::string& rpc, const std::string& request, int count,
        std::chrono::milliseconds deadline = 4 * kPatience)
      : calls_(count) {
    const grpc::Slice slice(request);
    grpc::GenericStub stub(client.channel());
    for (Call& call : calls_) {
      call.context.set_deadline(std::chrono::system_clock::now() + deadline);
      call.reader = stub.PrepareUnaryCall(&call.context, "/cistern.v1.CacheService/" + rpc,
                                          grpc::ByteBuffer(&slice, 1), &queue_);
      call.reader->StartCall();
      call.reader->Finish(&call.response, &call.status, &call);
    }
    queue_.Shutdown();
    tally_ = InBackground([this] { return Collect(); });
  }

  int ended() const { return ended_; }
  Tally Wait() { return tally_.get(); }

 private:
  struct Call {
    grpc::ClientContext context;
    std::unique_ptr<grpc::GenericClientAsyncResponseReader> reader;
    grpc::ByteBuffer response;
    grpc::Status status;
  };

  Tally Collect() {
    Tally tally;
    void* tag = nullptr;
    for (bool ok = false; queue_.Next(&tag, &ok); ++ended_) {
      Call& call = *static_cast<Call*>(tag);
      ++tally[OutcomeName(StatusOf(call.status, call.context))];
      call.response.Clear();
    }
    return tally;
  }

  grpc::CompletionQueue queue_;
  std::deque<Call> calls_;
  std::atomic<int> ended_ = 0;
  std::future<Tally> tally_;
};

inline std::string SetOf(std::size_t value_size) {
  v1::SetRequest request;
  request.set_key("flood");
  request.set_value(std::string(value_size, 'x'));
  return request.SerializeAsString();
}

// Opens `count` calls as streams, sends a request on each some number of times, and drops the
// responses. What is still open is cancelled at the end.
class StreamFlood {
 public:
  struct Options {
    std::string request;
    int times = 0;
    std::string baggage;  // A header.
    bool closes = false;  // Its side, after the requests.
    bool reads = true;
    std::optional<std::chrono::milliseconds> deadline;
  };

  // `method` is such as "cistern.v1.CacheService/Borrow".
  StreamFlood(const Client& client, const std::string& method, int count, const Options& options)
      : request_(options.request),
        reads_(options.reads),
        calls_(count),
        collected_(InBackground([this] { Collect(); })) {
    grpc::GenericStub stub(client.channel());
    for (Call& call : calls_) {
      call.writes_left = options.times;
      call.closes = options.closes;
      if (options.deadline)
        call.context.set_deadline(std::chrono::system_clock::now() + *options.deadline);
      if (!options.baggage.empty()) call.context.AddMetadata("baggage", options.baggage);
      call.stream = stub.PrepareCall(&call.context, "/" + method, &queue_);
      call.stream->StartCall(&call.written);
    }
  }
  ~StreamFlood() { Cancel(); }

  int ended() const { return ended_; }
  // Gives the ends that came before this.
  Tally Cancel() {
    cancelling_ = true;
    for (Call& call : calls_) call.context.TryCancel();
    return Wait();
  }
  Tally Wait() {
    if (collected_.valid()) collected_.get();
    return tally_;
  }
  // REQUIRES: Cancel() has been called.
  const std::string& a_message() const { return a_message_; }

 private:
  struct Call;
  struct Event {
    Call* call;
  };
  struct Call {
    grpc::ClientContext context;
    std::unique_ptr<grpc::GenericClientAsyncReaderWriter> stream;
    grpc::ByteBuffer response;
    grpc::Status status;
    int writes_left = 0;
    bool closes = false;
    bool started = false;
    Event written{this};
    Event read{this};
    Event finished{this};
  };

  void Collect() {
    void* tag = nullptr;
    bool ok = false;
    // Each call ends with two events: its last write, and its status.
    for (std::size_t left = 2 * calls_.size(); left > 0 && queue_.Next(&tag, &ok);) {
      Call& call = *static_cast<Event*>(tag)->call;
      if (tag == &call.finished) {
        Count(StatusOf(call.status, call.context));
        --left;
      } else if (tag == &call.read) {
        ok ? call.stream->Read(&call.response, &call.read)
           : call.stream->Finish(&call.status, &call.finished);
      } else {
        if (!std::exchange(call.started, true)) {
          reads_ ? call.stream->Read(&call.response, &call.read)
                 : call.stream->Finish(&call.status, &call.finished);
        }
        if (ok && call.writes_left-- > 0) {
          call.stream->Write(grpc::ByteBuffer(&request_, 1), &call.written);
        } else if (ok && std::exchange(call.closes, false)) {
          call.stream->WritesDone(&call.written);
        } else {
          --left;
        }
      }
    }
  }

  void Count(const CallStatus& status) {
    if (cancelling_ && status.code == grpc::CANCELLED) return;
    ++tally_[OutcomeName(status)];
    a_message_ = status.message;
    ++ended_;
  }

  const grpc::Slice request_;
  const bool reads_;
  grpc::CompletionQueue queue_;
  std::deque<Call> calls_;
  std::atomic<int> ended_ = 0;
  std::atomic<bool> cancelling_ = false;
  Tally tally_;
  std::string a_message_;
  std::future<void> collected_;
};

}  // namespace cistern::test

#endif  // CISTERN_TESTS_END_TO_END_RUNNING_FLOOD_H_
