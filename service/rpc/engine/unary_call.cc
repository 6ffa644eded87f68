#include <grpcpp/server_context.h>
#include <grpcpp/support/async_stream.h>

#include <array>
#include <atomic>
#include <cstddef>
#include <memory>
#include <optional>
#include <utility>
#include <variant>

#include "service/rpc/engine/grpc_call.h"
#include "service/rpc/engine/outgoing.h"
#include "service/rpc/engine/poller.h"

namespace cistern::service::rpc {
namespace {

// Deletes itself once its answer has been sent and gRPC has said that the call is over.
class QueuedUnaryCall final : private Poller::Seat,
                              public GrpcCall<UnaryCall>,
                              private Poller::LongCall,
                              private UploadTurns::Upload {
 public:
  QueuedUnaryCall(Poller& poller, const Route& route)
      : Seat(poller), poller_(poller), route_(route) {
    grpc_.AsyncNotifyWhenDone(&over_tag_);
    route.routes.RequestAsyncClientStreaming(route.index, &grpc_, &io_, poller.queue(),
                                             poller.queue(), &arrived_tag_);
  }

  const std::shared_ptr<CallContext>& context() const override { return context_; }
  google::protobuf::Arena& arena() override { return *arena_; }

  void CancelOnDrain() override {
    watched_ = true;
    poller_.Watch(*this);
  }

  void Finish(Pieces response) override {
    const grpc::ByteBuffer bytes = ToGrpc(std::move(response));
    Conclude(absl::StatusCode::kOk);
    io_.Finish(bytes, grpc::Status::OK, &sent_tag_);
  }

  void Fail(const absl::Status& error) override {
    const absl::Status reported = drained_ ? ShuttingDown() : error;
    Conclude(reported.code());
    io_.FinishWithError(ToGrpc(reported, grpc_), &sent_tag_);
  }

 private:
  void OnArrived(bool ok) {
    if (!ok) return delete this;
    AwaitUnaryCall(poller_, route_);
    Seat::Take();
    Begin(route_.method.name, TimeoutOf(grpc_));
    route_.counters.CountStart();
    context_ = NewContext();
    if (const absl::Status refusal = route_.Screen(*this); !refusal.ok()) return Fail(refusal);
    line_ = &poller_.uploads().Join(grpc_.peer(), *this);
  }

  void StartReading() override { io_.Read(&request_, &read_tag_); }

  void OnRead(bool ok) {
    poller_.uploads().Leave(*line_, request_.Length());
    if (!ok) return Fail(NoRequest());
    arena_.emplace(first_block_.data(), first_block_.size());
    std::get<UnaryHandler>(route_.method.handler)(*this, GrpcPayload(request_, poller_.limits()));
    request_.Clear();
  }

  void Conclude(absl::StatusCode code) {
    arena_.reset();
    handling_time_.store(Now() - start_time(), std::memory_order_relaxed);
    code_.store(code, std::memory_order_release);
  }

  void Drain() override {
    drained_ = true;
    context_->Cancel();
  }

  // The call is counted here, since only now is it known whether the caller stayed for its answer.
  void OnOver(bool ok) {
    if (grpc_.IsCancelled()) {
      NoteDeparture();
      route_.counters.CountEnd(CodeOf(departure()), Now() - start_time());
      context_->Abandon(departure());
    } else {
      const absl::StatusCode code = code_;
      route_.counters.CountEnd(code, handling_time_);
    }
    OnEvent(ok);
  }

  void OnEvent(bool /*ok*/) {
    if (--events_left_ > 0) return;
    if (watched_) poller_.Forget(*this);
    delete this;
  }

  Poller& poller_;
  const Route& route_;
  grpc::ByteBuffer request_;
  grpc::ServerAsyncReader<grpc::ByteBuffer, grpc::ByteBuffer> io_{&grpc_};
  Tag arrived_tag_ = Tag::Of<&QueuedUnaryCall::OnArrived>(this);
  Tag read_tag_ = Tag::Of<&QueuedUnaryCall::OnRead>(this);
  Tag over_tag_ = Tag::Of<&QueuedUnaryCall::OnOver>(this);
  Tag sent_tag_ = Tag::Of<&QueuedUnaryCall::OnEvent>(this);
  UploadTurns::Line* line_ = nullptr;
  int events_left_ = 2;
  bool watched_ = false;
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
