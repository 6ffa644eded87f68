#include "bench/constant/constant_server.h"

#include <memory>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "absl/synchronization/mutex.h"
#include "cistern/v1/cache.grpc.pb.h"
#include "grpcpp/security/server_credentials.h"
#include "grpcpp/server.h"
#include "grpcpp/server_builder.h"

namespace cistern::bench {
namespace {

// The methods left out answer UNIMPLEMENTED.
using Rpcs = v1::CacheService;
using Service = Rpcs::WithAsyncMethod_Get<Rpcs::WithAsyncMethod_Set<Rpcs::WithAsyncMethod_GetMany<
    Rpcs::WithAsyncMethod_Batch<Rpcs::WithAsyncMethod_BatchStream<Rpcs::Service>>>>>;

// Calls of each method that a queue is ready to accept at once.
constexpr int kWaitingCalls = 128;

// Responses are kept and changed only where a request's shape differs from the last, since gRPC
// serialises one as soon as it is handed over.
class Answers {
 public:
  explicit Answers(size_t value_size) {
    get_.set_found(true);
    get_.set_value(std::string(value_size, 'x'));
    set_.set_stored(true);
  }

  const v1::GetResponse& To(const v1::GetRequest&) { return get_; }
  const v1::SetResponse& To(const v1::SetRequest&) { return set_; }
  const v1::BatchResponse& To(const v1::BatchRequest& request) { return Fit(request, batch_); }
  const v1::BatchStreamResponse& To(const v1::BatchStreamRequest& request) {
    return Fit(request, batch_stream_);
  }

  const v1::GetManyResponse& To(const v1::GetManyRequest& request) {
    if (get_many_.results_size() != request.keys_size()) {
      get_many_.Clear();
      for (int i = 0; i < request.keys_size(); ++i) *get_many_.add_results() = get_;
    }
    return get_many_;
  }

 private:
  template <typename Request, typename Response>
  const Response& Fit(const Request& request, Response& response) {
    if (response.results_size() > request.operations_size()) response.Clear();
    for (int i = 0; i < request.operations_size(); ++i) {
      v1::Result& result =
          i < response.results_size() ? *response.mutable_results(i) : *response.add_results();
      if (request.operations(i).has_set()) {
        if (!result.has_set()) *result.mutable_set() = set_;
      } else if (!result.has_get()) {
        *result.mutable_get() = get_;
      }
    }
    return response;
  }

  v1::GetResponse get_;
  v1::SetResponse set_;
  v1::GetManyResponse get_many_;
  v1::BatchResponse batch_;
  v1::BatchStreamResponse batch_stream_;
};

// What one thread works with.
struct Worker {
  Service& service;
  grpc::ServerCompletionQueue* queue;
  Answers answers;
};

// A call is the tag of its own operations, and deletes itself after the last.
class Call {
 public:
  virtual ~Call() = default;
  virtual void Proceed(bool ok) = 0;
};

template <typename Request, typename Response, auto kAccept>
class UnaryCall final : public Call {
 public:
  explicit UnaryCall(Worker& worker) : worker_(worker) {
    (worker.service.*kAccept)(&context_, &request_, &writer_, worker.queue, worker.queue, this);
  }

  void Proceed(bool ok) override {
    if (answered_ || !ok) return delete this;
    new UnaryCall(worker_);
    answered_ = true;
    writer_.Finish(worker_.answers.To(request_), grpc::Status::OK, this);
  }

 private:
  Worker& worker_;
  grpc::ServerContext context_;
  Request request_;
  grpc::ServerAsyncResponseWriter<Response> writer_{&context_};
  bool answered_ = false;
};

// Reads the next batch while the answer to the last is being written.
class StreamCall final : public Call {
 public:
  explicit StreamCall(Worker& worker) : worker_(worker) {
    worker.service.RequestBatchStream(&context_, &stream_, worker.queue, worker.queue, this);
  }

  void Proceed(bool ok) override {
    open_ &= ok;
    if (--pending_ > 0) return;
    if (finished_ || (!accepted_ && !ok)) return delete this;
    pending_ = 1;
    if (!open_) {
      finished_ = true;
      return stream_.Finish(grpc::Status::OK, this);
    }
    if (std::exchange(accepted_, true)) {
      ++pending_;
      stream_.Write(worker_.answers.To(request_), this);
    } else {
      new StreamCall(worker_);
    }
    stream_.Read(&request_, this);
  }

 private:
  Worker& worker_;
  grpc::ServerContext context_;
  v1::BatchStreamRequest request_;
  grpc::ServerAsyncReaderWriter<v1::BatchStreamResponse, v1::BatchStreamRequest> stream_{&context_};
  int pending_ = 1;
  bool accepted_ = false;
  bool open_ = true;
  bool finished_ = false;
};

void Work(Service& service, grpc::ServerCompletionQueue* queue, size_t value_size) {
  Worker worker{service, queue, Answers(value_size)};
  for (int i = 0; i < kWaitingCalls; ++i) {
    new UnaryCall<v1::GetRequest, v1::GetResponse, &Service::RequestGet>(worker);
    new UnaryCall<v1::SetRequest, v1::SetResponse, &Service::RequestSet>(worker);
    new UnaryCall<v1::GetManyRequest, v1::GetManyResponse, &Service::RequestGetMany>(worker);
    new UnaryCall<v1::BatchRequest, v1::BatchResponse, &Service::RequestBatch>(worker);
    new StreamCall(worker);
  }
  void* tag = nullptr;
  bool ok = false;
  while (queue->Next(&tag, &ok)) static_cast<Call*>(tag)->Proceed(ok);
}

}  // namespace

void ServeConstants(int port, int threads, size_t value_size,
                    const std::function<void(int port)>& on_ready) {
  const std::string address = "127.0.0.1:" + std::to_string(port);
  // As in Cistern, so that both run the same gRPC.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  Service service;
  grpc::ServerBuilder builder;
  builder.AddListeningPort(address, grpc::InsecureServerCredentials(), &port);
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  builder.SetMaxReceiveMessageSize(-1);
  builder.RegisterService(&service);
  std::vector<std::unique_ptr<grpc::ServerCompletionQueue>> queues(threads);
  for (auto& queue : queues) queue = builder.AddCompletionQueue();
  const std::unique_ptr<grpc::Server> server = builder.BuildAndStart();
  if (server == nullptr) throw std::runtime_error("cannot listen on " + address);

  std::vector<std::jthread> workers;
  workers.reserve(threads);
  for (auto& queue : queues) workers.emplace_back(Work, std::ref(service), queue.get(), value_size);
  on_ready(port);
}

}  // namespace cistern::bench
