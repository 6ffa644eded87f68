#include "service/calls/backend.h"

#include "metrics/refusals.h"

namespace cistern::service {

absl::Status CountRefusal(absl::Status why) {
  ++metrics::RefusedRequests(ReasonOf(why));
  return why;
}

absl::Status Admit(const cache::Grant& grant, CallContext& context, cache::OperationKind kind,
                   std::size_t request_bytes) {
  context.caller.client = grant.client;
  absl::Status admitted = grant.Admit(context, request_bytes);
  if (!admitted.ok()) grant.counters->Count(kind, cache::Outcome(admitted));
  return admitted;
}

}  // namespace cistern::service
