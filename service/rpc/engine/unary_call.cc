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
#include "service/rpc/engine/seat.h"

namespace cistern::service::rpc {
namespace {

// Deletes itself once its answer has been sent and gRPC has said that the call is over.
class QueuedUnaryCall final : private Seat,
                              public GrpcCall<UnaryCall>,
                              private Poller::LongCall,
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
    watched_ = true;
    poller().Watch(*this);
  }

  void Finish(Pieces response) override {
    const grpc::ByteBuffer bytes = ToGrpc(std::move(response));
    // The allowance for headers covers a small response, which spares this thread a shared write.
    if (bytes.Length() > kOpenCallBytes)
      uploads().Explain(UploadEstimate::ForResponse(bytes.Length()));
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
    arena_.emplace(first_block_.data(), first_block_.size());
    std::get<UnaryHandler>(route().method.handler)(*this, GrpcPayload(request_, poller().limits()));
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
    if (watched_) poller().Forget(*this);
    delete this;
  }

  grpc::ByteBuffer request_;
  grpc::ServerAsyncReader<grpc::ByteBuffer, grpc::ByteBuffer> io_{&grpc_};
  Tag arrived_tag_ = Tag::Of<&QueuedUnaryCall::OnArrived>(this);
  Tag read_tag_ = Tag::Of<&QueuedUnaryCall::OnRead>(this);
  Tag over_tag_ = Tag::Of<&QueuedUnaryCall::OnOver>(this);
  Tag sent_tag_ = Tag::Of<&QueuedUnaryCall::OnEvent>(this);
  std::atomic<int> events_left_ = 2;  // The answer and the end; a read that has begun adds one.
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
