#include <grpcpp/alarm.h>
#include <grpcpp/server_context.h>
#include <grpcpp/support/async_stream.h>

#include <array>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <memory>
#include <optional>
#include <utility>
#include <variant>

#include "service/rpc/engine/grpc_call.h"
#include "service/rpc/engine/outgoing.h"
#include "service/rpc/engine/poller.h"
#include "service/rpc/engine/seat.h"
#include "service/rpc/engine/timing.h"

namespace cistern::service::rpc {
namespace {

// In a drain, between looks at whether a caller has left its answer unread.
constexpr auto kUnreadAnswerCheck = std::chrono::milliseconds(100);

// Deletes itself once its answer has been sent and gRPC has said that the call is over.
class QueuedUnaryCall final : private Seat,
                              public GrpcCall<UnaryCall>,
                              private Poller::Drainable,
                              private Upload {
 public:
  QueuedUnaryCall(Poller& poller, const Route& route) : Seat(poller, route), Upload(route.kind) {
    grpc_.AsyncNotifyWhenDone(&over_tag_);
    route.routes.RequestAsyncClientStreaming(route.index, &grpc_, &io_, poller.queue(),
                                             poller.queue(), &arrived_tag_);
  }

  const std::shared_ptr<CallContext>& context() const override { return context_; }
  google::protobuf::Arena& arena() override { return *arena_; }

  void CancelOnDrain() override {
    cancels_on_drain_ = true;
    if (drain_timer_) CancelWork();
  }

  void Finish(Pieces response) override {
    const grpc::ByteBuffer bytes = ToGrpc(std::move(response));
    // The allowance for headers covers a small response, which spares this thread a shared write.
    if (bytes.Length() > kOpenCallBytes)
      uploads().Explain(UploadEstimate::ForResponse(bytes.Length()));
    Conclude(absl::StatusCode::kOk, bytes.Length());
    io_.Finish(bytes, grpc::Status::OK, &sent_tag_);
  }

  void Fail(const absl::Status& error) override {
    const absl::Status reported = drained_ ? ShuttingDown() : error;
    Conclude(reported.code(), 0);
    io_.FinishWithError(ToGrpc(reported, grpc_), &sent_tag_);
  }

 private:
  void OnArrived(bool ok) {
    if (!ok) return delete this;
    AwaitUnaryCall(poller(), route());
    Begin(route().method.name, TimeoutOf(grpc_));
    context_ = NewContext();
    if (const absl::Status refusal = Take(*this, grpc_); !refusal.ok()) return Fail(refusal);
    uploads().Read(*this);
  }

  void StartReading() override {
    ++events_left_;
    io_.Read(&request_, &read_tag_);
  }

  void Refuse(const absl::Status& why) override {
    CountOverload();
    Fail(why);
  }

  void OnRead(bool ok) {
    if (uploads().EndRead(*this, ok ? std::optional(request_.Length()) : std::nullopt)) {
      ok ? Handle() : Fail(NoRequest());
    }
    request_.Clear();
    OnEvent(ok);
  }

  void Handle() {
    poller().Watch(*this);
    arena_.emplace(first_block_.data(), first_block_.size());
    std::get<UnaryHandler>(route().method.handler)(*this, GrpcPayload(request_, poller().limits()));
  }

  void Conclude(absl::StatusCode code, std::size_t response_bytes) {
    arena_.reset();
    const TimePoint now = Now();
    handling_time_.store(now - start_time(), std::memory_order_relaxed);
    read_by_.store(now + kReadingTimeInDrain + ReadingTimeFor(response_bytes),
                   std::memory_order_relaxed);
    code_.store(code, std::memory_order_release);
  }

  void Drain() override {
    SetDrainTimer();
    if (cancels_on_drain_) CancelWork();
  }

  void CancelWork() {
    drained_ = true;
    context_->Cancel();
  }

  void SetDrainTimer() {
    ++events_left_;
    drain_timer_.emplace().Set(poller().queue(), FromNow(kUnreadAnswerCheck), &drain_tag_);
  }

  void OnDrainTimer(bool ok) {
    if (events_left_ == 1) return OnEvent(ok);
    if (Now() < read_by_.load(std::memory_order_relaxed)) {
      SetDrainTimer();
    } else {
      grpc_.TryCancel();
      Vacate();  // If the whole connection is blocked, gRPC keeps the write until that closes.
    }
    OnEvent(ok);
  }

  // The call is counted here, since only now is it known whether the caller stayed for its answer.
  void OnOver(bool ok) {
    if (grpc_.IsCancelled()) {
      NoteDeparture();
      route().counters.CountEnd(CodeOf(departure()), Now() - start_time());
      context_->Abandon(departure());
      if (uploads().Remove(*this)) Fail(NoRequest());  // It was waiting for its turn.
    } else {
      const absl::StatusCode code = code_;
      route().counters.CountEnd(code, handling_time_);
    }
    OnEvent(ok);
  }

  void OnEvent(bool /*ok*/) {
    if (--events_left_ > 0) return;
    poller().Forget(*this);
    delete this;
  }

  grpc::ByteBuffer request_;
  grpc::ServerAsyncReader<grpc::ByteBuffer, grpc::ByteBuffer> io_{&grpc_};
  Tag arrived_tag_ = Tag::Of<&QueuedUnaryCall::OnArrived>(this);
  Tag read_tag_ = Tag::Of<&QueuedUnaryCall::OnRead>(this);
  Tag over_tag_ = Tag::Of<&QueuedUnaryCall::OnOver>(this);
  Tag sent_tag_ = Tag::Of<&QueuedUnaryCall::OnEvent>(this);
  Tag drain_tag_ = Tag::Of<&QueuedUnaryCall::OnDrainTimer>(this);
  std::atomic<int> events_left_ = 2;  // The answer and the end; a read or a timer adds one.
  bool cancels_on_drain_ = false;
  std::optional<grpc::Alarm> drain_timer_;   // Set from the start of a drain.
  std::atomic<TimePoint> read_by_ = kNever;  // For the answer, in a drain.
  std::atomic<bool> drained_ = false;
  std::atomic<absl::StatusCode> code_{};  // Of the answer.
  std::atomic<Duration> handling_time_{};
  std::shared_ptr<CallContext> context_;
  alignas(std::max_align_t) std::array<char, 768> first_block_;  // Enough for one operation.
  std::optional<google::protobuf::Arena> arena_;
};

}  // namespace

void AwaitUnaryCall(Poller& poller, const Route& route) { new QueuedUnaryCall(poller, route); }

}  // namespace cistern::service::rpc
