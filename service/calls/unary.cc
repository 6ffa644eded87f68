#include "service/calls/unary.h"

namespace cistern::service {

rpc::Service::Method OperationMethod(Backend& backend, const cache::OperationRow& row) {
  const auto handler = [&backend, &row](rpc::UnaryCall& call, const rpc::Payload& payload) {
    google::protobuf::Message& request = *row.request_type->New(&call.arena());
    auto* unary = UnaryJob<cache::EncodedResponse>::Begin(backend, call, payload, row.kind,
                                                          Items::kNone, request);
    if (unary == nullptr) return;
    if (row.traits.raw) call.context()->caller.peer = call.Peer();  // It may hold a connection.
    if (row.traits.claims) call.CancelOnDrain();  // It may wait for another caller's load.
    cache::RunOperation(unary->job, cache::Operation::Of(row, request), unary->response,
                        unary->Conclusion());
  };
  return {std::string(row.kind.rpc()), handler};
}

}  // namespace cistern::service
