#ifndef CISTERN_SERVICE_CALLS_UNARY_H_
#define CISTERN_SERVICE_CALLS_UNARY_H_

#include <google/protobuf/arena.h>

#include <concepts>
#include <string>
#include <utility>

#include "cache/calls/batch.h"
#include "service/calls/backend.h"
#include "service/rpc/service.h"

namespace cistern::service {

// Turns the functions of cache/calls/ into methods of CacheService. All that a call needs is on its
// arena, and so has the call as its one owner.

// The RPC of a row.
rpc::Service::Method OperationMethod(Backend& backend, const cache::OperationRow& row);

// An RPC with a function of its own.
template <typename Request, typename Response>
rpc::Service::Method UnaryMethod(Backend& backend, const std::string& name,
                                 void (*run)(cache::Job&, const Request&, Response&, Done),
                                 Items items);

// One unary call, from its admission to its answer.
template <typename Response>
class UnaryJob {
 public:
  // Null if the call has been failed instead.
  template <typename Request>
  static UnaryJob* Begin(Backend& backend, rpc::UnaryCall& call, const rpc::Payload& payload,
                         cache::OperationKind kind, Items items, Request& request) {
    Reception reception =
        backend.Receive({call, payload, call.context(), call.start_time(), kind, items}, request);
    if (!reception.refusal.ok()) {
      call.Fail(reception.refusal);
      return nullptr;
    }
    return google::protobuf::Arena::Create<UnaryJob>(&call.arena(), call,
                                                     *std::move(reception.job));
  }

  UnaryJob(rpc::UnaryCall& call, cache::Job job) : job(std::move(job)), call_(call) {}

  // Ends the call, and with it this object.
  Done Conclusion() {
    return [this](absl::Status outcome) {
      rpc::Pieces pieces = outcome.ok() ? TakeResponse() : rpc::Pieces();
      job.observer.RequestEnded(outcome, rpc::SizeOf(pieces), [this] { return TraceIdOf(call_); });
      outcome.ok() ? call_.Finish(std::move(pieces)) : call_.Fail(outcome);
    };
  }

  cache::Job job;
  Response response;

 private:
  rpc::Pieces TakeResponse() {
    if constexpr (std::same_as<Response, cache::EncodedResponse>) {
      return response.TakePieces();
    } else {
      return rpc::Serialize(response);
    }
  }

  rpc::UnaryCall& call_;
};

// An empty request that lives as long as `arena`.
template <typename Request>
Request& NewRequest(google::protobuf::Arena& arena) {
  if constexpr (std::derived_from<Request, google::protobuf::Message>) {
    return rpc::NewMessage<Request>(arena);
  } else {
    return *google::protobuf::Arena::Create<Request>(&arena, arena);
  }
}

template <typename Request, typename Response>
rpc::Service::Method UnaryMethod(Backend& backend, const std::string& name,
                                 void (*run)(cache::Job&, const Request&, Response&, Done),
                                 Items items) {
  const auto kind = cache::OperationKind::Named(name);
  return {name, [&backend, kind, run, items](rpc::UnaryCall& call, const rpc::Payload& payload) {
            auto& request = NewRequest<Request>(call.arena());
            auto* unary = UnaryJob<Response>::Begin(backend, call, payload, kind, items, request);
            if (unary == nullptr) return;
            run(unary->job, request, unary->response, unary->Conclusion());
          }};
}

}  // namespace cistern::service

#endif  // CISTERN_SERVICE_CALLS_UNARY_H_
