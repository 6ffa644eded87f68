#ifndef CISTERN_SERVICE_CALLS_UNARY_H_
#define CISTERN_SERVICE_CALLS_UNARY_H_

// Turns a function of cache/calls/ into the handler of a unary RPC.

#include <concepts>
#include <cstddef>
#include <memory>
#include <utility>

#include "cache/cache.h"
#include "cache/calls/batch.h"
#include "cistern/v1/cache.pb.h"
#include "service/calls/backend.h"
#include "service/rpc/service.h"

namespace cistern::service {

// Takes `call` as far as it can run: null if it has been failed instead.
cache::GrantPtr AdmitUnary(rpc::UnaryCall& call, const rpc::Payload& payload,
                           absl::StatusOr<cache::GrantPtr> grant, cache::OperationKind kind);

// Writes the slow-call log, and fails the call unless `outcome` is OK. Returns whether it is.
bool Conclude(Backend& backend, rpc::UnaryCall& call, const cache::Grant& grant,
              const absl::Status& outcome);

// An empty request or response that lives as long as `arena`.
template <typename T>
T& NewOn(google::protobuf::Arena& arena) {
  if constexpr (std::derived_from<T, google::protobuf::Message>) {
    return rpc::NewMessage<T>(arena);
  } else if constexpr (std::default_initializable<T>) {
    return *google::protobuf::Arena::Create<T>(&arena);
  } else {
    return *google::protobuf::Arena::Create<T>(&arena, arena);
  }
}

// A Done that concludes `call` with `response`. Its state is on the call's arena.
template <typename Response>
Done Concluding(Backend& backend, rpc::UnaryCall& call, cache::GrantPtr grant, Response& response) {
  struct State {
    Backend& backend;
    rpc::UnaryCall& call;
    cache::GrantPtr grant;
    Response& response;
  };
  const State* state = google::protobuf::Arena::Create<State>(
      &call.arena(), State{backend, call, std::move(grant), response});
  return [state](absl::Status outcome) {
    if (!Conclude(state->backend, state->call, *state->grant, outcome)) return;
    if constexpr (std::same_as<Response, cache::EncodedResponse>) {
      state->call.Finish(state->response.TakePieces());
    } else {
      state->call.Finish(state->response);
    }
  };
}

enum class OnDrain {
  kFinish,
  kCancel,  // As UnaryCall::CancelOnDrain().
};

// For an RPC with a function of its own.
template <typename Request, typename Response>
rpc::UnaryHandler Unary(Backend& backend, cache::OperationKind kind,
                        void (*run)(cache::GrantPtr, std::shared_ptr<CallContext>, const Request&,
                                    Response&, Done),
                        OnDrain on_drain = OnDrain::kFinish) {
  return [&backend, kind, run, on_drain](rpc::UnaryCall& call, const rpc::Payload& payload) {
    auto& request = NewOn<Request>(call.arena());
    const auto grant = AdmitUnary(call, payload, backend.Accept(call, payload, request), kind);
    if (!grant) return;
    if (on_drain == OnDrain::kCancel) call.CancelOnDrain();
    auto& response = NewOn<Response>(call.arena());
    run(grant, call.context(), request, response, Concluding(backend, call, grant, response));
  };
}

// For an RPC that is one kind of Operation. The request is parsed in place, and never copied.
template <typename Request>
rpc::UnaryHandler Operation(Backend& backend, Request* (v1::Operation::*request_of)()) {
  return [&backend, request_of](rpc::UnaryCall& call, const rpc::Payload& payload) {
    auto& operation = NewOn<v1::Operation>(call.arena());
    Request& request = *(operation.*request_of)();
    const auto kind = static_cast<cache::OperationKind>(operation.kind_case() - 1);
    const auto grant = AdmitUnary(call, payload, backend.Accept(call, payload, request), kind);
    if (!grant) return;
    if (operation.has_execute()) call.context()->caller.peer = call.Peer();
    auto& response = NewOn<cache::EncodedResponse>(call.arena());
    cache::RunOperation(grant, call.context(), operation, response,
                        Concluding(backend, call, grant, response));
  };
}

}  // namespace cistern::service

#endif  // CISTERN_SERVICE_CALLS_UNARY_H_
