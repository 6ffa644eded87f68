#include "bench/load/caller.h"

#include <optional>
#include <utility>

#include "cli/rpc/channel.h"
#include "cli/text/proto_time.h"

namespace cistern::bench {
namespace {

// What every mode shares: the call's context, and the way it ended.
class CallerBase : public Caller {
 public:
  explicit CallerBase(Setup setup) : setup_(std::move(setup)) {}

 protected:
  grpc::ClientContext* NewContext(Duration timeout) {
    context_.emplace();
    cli::PrepareContext(setup_.options.endpoint, timeout, *context_);
    return &*context_;
  }

  void BuildNext(v1::Operation& operation) {
    Workload& workload = setup_.workload;
    const OperationKind kind = workload.NextKind(setup_.random);
    workload.Build(kind, workload.NextKeyIndex(setup_.random), operation);
  }

  template <typename Request>
  void BuildBatch(Request& request) {
    request.set_cache(setup_.options.cache);
    if (request.operations_size() > operations_) request.clear_operations();
    while (request.operations_size() < operations_) request.add_operations();
    for (v1::Operation& operation : *request.mutable_operations()) BuildNext(operation);
  }

  // Reports the failure of the whole call, or else what `count` makes of the response.
  void Report(const std::function<void(Outcomes&)>& count) {
    Outcomes outcomes;
    if (status_.ok()) {
      count(outcomes);
    } else {
      outcomes.Fail(cli::DescribeFailure(setup_.options.endpoint, *context_, status_), operations_);
    }
    setup_.on_answer(outcomes);
  }

  template <typename Response>
  void ReportBatch(const Response& response) {
    Report([&](Outcomes& outcomes) {
      for (const v1::Result& result : response.results()) outcomes.Count(result);
    });
  }

  // Starts a unary call through `start`, one of the stub's Async methods.
  template <typename Request, typename Response>
  void CallUnary(auto start, Request& request, Response& response) {
    request.set_cache(setup_.options.cache);
    // The reader lives in the call's own memory, so it need not be kept.
    auto* const reader =
        (setup_.stub.*start)(NewContext(setup_.options.timeout), request, &setup_.queue).release();
    reader->Finish(&response, &status_, static_cast<Proceeder*>(this));
  }

  Setup setup_;
  int operations_ = 0;
  std::optional<grpc::ClientContext> context_;
  grpc::Status status_;
};

using Stub = v1::CacheService::Stub;

class UnaryCaller final : public CallerBase {
 public:
  using CallerBase::CallerBase;

  void Send(int operations) override {
    operations_ = operations;
    BuildNext(operation_);
    if (operation_.has_get()) {
      CallUnary(&Stub::AsyncGet, *operation_.mutable_get(), *result_.mutable_get());
    } else if (operation_.has_set()) {
      CallUnary(&Stub::AsyncSet, *operation_.mutable_set(), *result_.mutable_set());
    } else if (operation_.has_delete_()) {
      CallUnary(&Stub::AsyncDelete, *operation_.mutable_delete_(), *result_.mutable_delete_());
    } else {
      CallUnary(&Stub::AsyncIncrement, *operation_.mutable_increment(),
                *result_.mutable_increment());
    }
  }

  void Proceed(bool) override {
    Report([&](Outcomes& outcomes) { outcomes.Count(result_); });
  }

 private:
  v1::Operation operation_;
  v1::Result result_;
};

class BatchCaller final : public CallerBase {
 public:
  using CallerBase::CallerBase;

  void Send(int operations) override {
    operations_ = operations;
    BuildBatch(request_);
    CallUnary(&Stub::AsyncBatch, request_, response_);
  }

  void Proceed(bool) override { ReportBatch(response_); }

 private:
  v1::BatchRequest request_;
  v1::BatchResponse response_;
};

class GetManyCaller final : public CallerBase {
 public:
  using CallerBase::CallerBase;

  void Send(int operations) override {
    operations_ = operations;
    request_.clear_keys();
    for (int i = 0; i < operations; ++i) {
      request_.add_keys(setup_.workload.Key(setup_.workload.NextKeyIndex(setup_.random)));
    }
    CallUnary(&Stub::AsyncGetMany, request_, response_);
  }

  void Proceed(bool) override {
    Report([&](Outcomes& outcomes) {
      for (const v1::GetResponse& result : response_.results()) outcomes.Count(result);
    });
  }

 private:
  v1::GetManyRequest request_;
  v1::GetManyResponse response_;
};

// Opens its stream with the first message, and again after the stream has failed.
class StreamCaller final : public CallerBase {
 public:
  using CallerBase::CallerBase;

  void Send(int operations) override {
    operations_ = operations;
    BuildBatch(request_);
    if (stream_ == nullptr) Open();
    pending_ = 2;
    stream_->Write(request_, Tag());
    stream_->Read(&response_, Tag());
  }

  void Proceed(bool ok) override {
    broken_ |= !ok;
    if (--pending_ > 0) return;
    if (finishing_) return Finished();
    if (!broken_ && !on_closed_) return ReportBatch(response_);
    finishing_ = true;
    pending_ = 1;
    stream_->Finish(&status_, Tag());
  }

  void Close(std::function<void()> on_closed) override {
    if (stream_ == nullptr) return on_closed();
    on_closed_ = std::move(on_closed);
    pending_ = 1;
    stream_->WritesDone(Tag());
  }

 private:
  Proceeder* Tag() { return this; }

  void Open() {
    grpc::ClientContext* const context =
        NewContext(setup_.options.duration + setup_.options.timeout);
    // The headers leave with the first message, and starting puts nothing on the queue.
    context->set_initial_metadata_corked(true);
    stream_ = setup_.stub.AsyncBatchStream(context, &setup_.queue, nullptr);
    status_ = grpc::Status::OK;
    broken_ = finishing_ = false;
  }

  void Finished() {
    stream_.reset();
    if (on_closed_) return on_closed_();
    if (status_.ok()) status_ = {grpc::StatusCode::ABORTED, "the stream ended with no answer"};
    ReportBatch(response_);
  }

  std::unique_ptr<grpc::ClientAsyncReaderWriter<v1::BatchStreamRequest, v1::BatchStreamResponse>>
      stream_;
  v1::BatchStreamRequest request_;
  v1::BatchStreamResponse response_;
  int pending_ = 0;
  bool broken_ = false;
  bool finishing_ = false;
  std::function<void()> on_closed_;
};

class MultiplexCaller final : public CallerBase {
 public:
  using CallerBase::CallerBase;

  void Send(int operations) override {
    operations_ = operations;
    BuildBatch(request_);
    *request_.mutable_timeout() = cli::ToProto(setup_.options.timeout);
    setup_.shared_stream.Send(request_, setup_.on_answer);
  }

  void Proceed(bool) override {}  // The stream has tags of its own.
  void Close(std::function<void()> on_closed) override {
    setup_.shared_stream.Close(std::move(on_closed));
  }

 private:
  v1::MultiplexRequest request_;
};

}  // namespace

std::unique_ptr<Caller> Caller::Make(Setup setup) {
  switch (setup.options.mode) {
    case Mode::kBatch:
      return std::make_unique<BatchCaller>(std::move(setup));
    case Mode::kStream:
      return std::make_unique<StreamCaller>(std::move(setup));
    case Mode::kGetMany:
      return std::make_unique<GetManyCaller>(std::move(setup));
    case Mode::kMultiplex:
      return std::make_unique<MultiplexCaller>(std::move(setup));
    default:
      return std::make_unique<UnaryCaller>(std::move(setup));
  }
}

}  // namespace cistern::bench
