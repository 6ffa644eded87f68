#include "service/calls/unary.h"

namespace cistern::service {

cache::GrantPtr AdmitUnary(rpc::UnaryCall& call, const rpc::Payload& payload,
                           absl::StatusOr<cache::GrantPtr> grant, cache::OperationKind kind) {
  const absl::Status status =
      grant.ok() ? Admit(**grant, *call.context(), kind, Weigh(payload, call.arena()))
                 : grant.status();
  if (status.ok()) return *std::move(grant);
  call.Fail(status);
  return nullptr;
}

bool Conclude(Backend& backend, rpc::UnaryCall& call, const cache::Grant& grant,
              const absl::Status& outcome) {
  if (backend.slow_calls.IsSlow(call.start_time())) {
    backend.slow_calls.Write(call.start_time(), grant, *call.context(), outcome, TraceIdOf(call));
  }
  if (!outcome.ok()) call.Fail(outcome);
  return outcome.ok();
}

}  // namespace cistern::service
