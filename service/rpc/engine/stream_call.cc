#include <grpcpp/alarm.h>
#include <grpcpp/server_context.h>
#include <grpcpp/support/async_stream.h>

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>
#include <variant>

#include "service/rpc/engine/grpc_call.h"
#include "service/rpc/engine/outgoing.h"
#include "service/rpc/engine/poller.h"

namespace cistern::service::rpc {
namespace {

// After GOAWAY, gRPC closes the socket with its last call. A caller that is still acknowledging
// responses is then reset, and loses what it has not read. So the status follows them by this much.
constexpr std::int64_t kLingerMilliseconds = 100;

// Keeps itself alive while gRPC holds one of its tags.
class QueuedStream final : private Poller::Seat, public GrpcCall<Stream>, private Poller::LongCall {
 public:
  QueuedStream(Poller& poller, const Route& route) : Seat(poller), poller_(poller), route_(route) {}

  void Await(std::shared_ptr<QueuedStream> self) {
    self_ = std::move(self);
    grpc_.AsyncNotifyWhenDone(&over_tag_);
    route_.routes.RequestAsyncBidiStreaming(route_.index, &grpc_, &io_, poller_.queue(),
                                            poller_.queue(), &arrived_tag_);
  }

  void Read() override {
    const std::lock_guard lock(mutex_);
    if (closed() || std::exchange(reading_, true)) return;
    io_.Read(&request_, &read_tag_);
  }

  void Queue(Pieces response, std::shared_ptr<CallContext> hold) override {
    Enqueue(ToGrpc(std::move(response)), std::move(hold));
  }

  void QueueShared(std::shared_ptr<const std::string> response) override {
    Enqueue(ToGrpc(std::move(response)), nullptr);
  }

  void Flush() override {
    const std::lock_guard lock(mutex_);
    SendNext();
  }

  std::size_t unsent_bytes() const override { return unsent_bytes_; }

  void WakeAfter(Duration delay) override {
    const std::lock_guard lock(mutex_);
    if (closed() || alarm_) return;
    // gRPC rounds any span up to a millisecond, and gives it to a timer thread.
    const gpr_timespec when = delay > Duration::zero()
                                  ? gpr_time_from_nanos(delay.count(), GPR_TIMESPAN)
                                  : gpr_inf_past(GPR_CLOCK_MONOTONIC);
    alarm_.emplace().Set(poller_.queue(), when, &wake_tag_);
  }

  void Finish(const absl::Status& status) override {
    const std::lock_guard lock(mutex_);
    if (closed()) return;
    status_ = status;
    SendNext();
  }

 private:
  struct Response {
    grpc::ByteBuffer bytes;
    std::size_t size;
    std::shared_ptr<CallContext> hold;
  };

  void Enqueue(const grpc::ByteBuffer& bytes, std::shared_ptr<CallContext> hold) {
    const std::lock_guard lock(mutex_);
    if (closed()) return;
    unsent_bytes_ += bytes.Length();
    unsent_.push_back({bytes, bytes.Length(), std::move(hold)});
  }

  // REQUIRES: mutex_ is held, for these two.
  bool closed() const { return over_ || status_.has_value(); }
  void SendNext() {
    if (over_ || sending_ || status_sent_) return;
    if (!unsent_.empty()) {
      grpc::WriteOptions options;
      // The first write carries the headers, and would never complete if it were held back.
      if (std::exchange(headers_sent_, true) && unsent_.size() > 1) options.set_buffer_hint();
      sending_ = true;
      io_.Write(unsent_.front().bytes, options, &sent_tag_);
    } else if (status_ && draining_ && headers_sent_ && !linger_) {
      sending_ = true;
      linger_.emplace().Set(poller_.queue(),
                            gpr_time_from_millis(kLingerMilliseconds, GPR_TIMESPAN), &sent_tag_);
    } else if (status_) {
      sending_ = status_sent_ = true;
      io_.Finish(ToGrpc(*status_, grpc_), &sent_tag_);
    }
  }

  void OnArrived(bool ok) {
    if (!ok) return self_.reset();
    AwaitStream(poller_, route_);
    Seat::Take();
    Begin(route_.method.name, TimeoutOf(grpc_));
    route_.counters.CountStart();
    if (const absl::Status refusal = route_.Screen(*this); !refusal.ok()) return Finish(refusal);
    handler_ = std::get<StreamFactory>(route_.method.handler)(self_);
    Read();
    poller_.Watch(*this);
  }

  void OnRead(bool ok) {
    grpc::ByteBuffer request;
    request.Swap(&request_);
    std::unique_lock lock(mutex_);
    reading_ = false;
    if (!Proceed(std::move(lock))) return;
    if (!ok) return handler_->OnEndOfRequests();
    handler_->OnRequest(GrpcPayload(request, poller_.limits()));
  }

  void OnSent(bool ok) {
    std::unique_lock lock(mutex_);
    sending_ = false;
    if (!unsent_.empty()) {
      unsent_bytes_ -= unsent_.front().size;
      unsent_.pop_front();
    }
    SendNext();
    const bool all_sent = ok && unsent_.empty();
    if (Proceed(std::move(lock)) && all_sent) handler_->OnSent();
  }

  void OnAlarm(bool /*ok*/) {
    std::unique_lock lock(mutex_);
    alarm_.reset();
    if (Proceed(std::move(lock))) handler_->OnWake();
  }

  void Drain() override {
    std::unique_lock lock(mutex_);
    draining_ = true;
    if (Proceed(std::move(lock))) handler_->OnDrain();
  }

  void OnOver(bool /*ok*/) {
    poller_.Forget(*this);
    std::unique_lock lock(mutex_);
    over_ = true;
    unsent_.resize(sending_ && !status_sent_ ? 1 : 0);
    if (alarm_) alarm_->Cancel();
    if (linger_) linger_->Cancel();
    const bool abandoned = grpc_.IsCancelled() || !status_;
    if (abandoned) NoteDeparture();
    route_.counters.CountEnd(abandoned ? CodeOf(departure()) : status_->code(),
                             Now() - start_time());
    lock.unlock();
    if (handler_) std::exchange(handler_, nullptr)->OnEnd();
    Proceed(std::unique_lock(mutex_));
  }

  // Whether the handler still wants events. If not, this object may be gone.
  bool Proceed(std::unique_lock<std::mutex> lock) {
    if (!closed()) return true;
    const bool released = over_ && !reading_ && !sending_ && !alarm_;
    lock.unlock();
    if (released) self_.reset();
    return false;
  }

  Poller& poller_;
  const Route& route_;
  grpc::ServerAsyncReaderWriter<grpc::ByteBuffer, grpc::ByteBuffer> io_{&grpc_};
  Tag arrived_tag_ = Tag::Of<&QueuedStream::OnArrived>(this);
  Tag read_tag_ = Tag::Of<&QueuedStream::OnRead>(this);
  Tag sent_tag_ = Tag::Of<&QueuedStream::OnSent>(this);
  Tag wake_tag_ = Tag::Of<&QueuedStream::OnAlarm>(this);
  Tag over_tag_ = Tag::Of<&QueuedStream::OnOver>(this);
  std::atomic<std::size_t> unsent_bytes_ = 0;

  // Used only on the poller's thread.
  std::shared_ptr<QueuedStream> self_;
  std::shared_ptr<StreamHandler> handler_;
  grpc::ByteBuffer request_;

  std::mutex mutex_;             // Guards the rest.
  std::deque<Response> unsent_;  // While `sending_`, gRPC has the first.
  std::optional<absl::Status> status_;
  std::optional<grpc::Alarm> alarm_;
  std::optional<grpc::Alarm> linger_;  // Counts as `sending_` until it fires.
  bool draining_ = false;
  bool reading_ = false;
  bool sending_ = false;
  bool headers_sent_ = false;
  bool status_sent_ = false;
  bool over_ = false;
};

}  // namespace

void AwaitStream(Poller& poller, const Route& route) {
  const auto stream = std::make_shared<QueuedStream>(poller, route);
  stream->Await(stream);
}

}  // namespace cistern::service::rpc
