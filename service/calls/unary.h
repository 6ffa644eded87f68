#ifndef CISTERN_SERVICE_CALLS_UNARY_H_
#define CISTERN_SERVICE_CALLS_UNARY_H_

// Turns a function of cache/calls/ into the handler of a unary RPC.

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

// Writes the slow-call log, and then fails the call or sends `response`.
void Conclude(Backend& backend, rpc::UnaryCall& call, const cache::Grant& grant,
              const absl::Status& outcome, const google::protobuf::Message& response);

// A Done that concludes `call` with response(). Its state is on the call's arena.
template <typename GetResponse>
Done Concluding(Backend& backend, rpc::UnaryCall& call, cache::GrantPtr grant,
                GetResponse response) {
  struct State {
    Backend& backend;
    rpc::UnaryCall& call;
    cache::GrantPtr grant;
    GetResponse response;
  };
  const State* state = google::protobuf::Arena::Create<State>(
      &call.arena(), State{backend, call, std::move(grant), response});
  return [state](absl::Status outcome) {
    Conclude(state->backend, state->call, *state->grant, outcome, state->response());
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
    auto& request = rpc::NewMessage<Request>(call.arena());
    const auto grant = AdmitUnary(call, payload, backend.Accept(call, payload, request), kind);
    if (!grant) return;
    if (on_drain == OnDrain::kCancel) call.CancelOnDrain();
    auto& response = rpc::NewMessage<Response>(call.arena());
    run(grant, call.context(), request, response,
        Concluding(backend, call, grant, [&response]() -> auto& { return response; }));
  };
}

// For an RPC that is one kind of Operation. The request is parsed in place, and never copied.
template <typename Request, typename Response>
rpc::UnaryHandler Operation(Backend& backend, Request* (v1::Operation::*request_of)(),
                            const Response& (v1::Result::*response_of)() const) {
  return [&backend, request_of, response_of](rpc::UnaryCall& call, const rpc::Payload& payload) {
    auto& operation = rpc::NewMessage<v1::Operation>(call.arena());
    Request& request = *(operation.*request_of)();
    const auto kind = static_cast<cache::OperationKind>(operation.kind_case() - 1);
    const auto grant = AdmitUnary(call, payload, backend.Accept(call, payload, request), kind);
    if (!grant) return;
    if (operation.has_execute()) call.context()->caller.peer = call.Peer();
    auto& result = rpc::NewMessage<v1::Result>(call.arena());
    cache::RunOperation(grant, call.context(), operation, result,
                        Concluding(backend, call, grant, [&result, response_of]() -> auto& {
                          return (result.*response_of)();
                        }));
  };
}

}  // namespace cistern::service

#endif  // CISTERN_SERVICE_CALLS_UNARY_H_
