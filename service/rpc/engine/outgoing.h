#ifndef CISTERN_SERVICE_RPC_ENGINE_OUTGOING_H_
#define CISTERN_SERVICE_RPC_ENGINE_OUTGOING_H_

#include <grpcpp/server_context.h>
#include <grpcpp/support/byte_buffer.h>
#include <grpcpp/support/status.h>

#include "absl/status/status.h"
#include "base/call_context.h"
#include "service/rpc/call.h"

namespace cistern::service::rpc {

// These two copy no bytes.
grpc::ByteBuffer ToGrpc(Pieces message);
grpc::ByteBuffer ToGrpc(std::shared_ptr<const std::string> message);

// Also sets the trailers that go with a failure.
grpc::Status ToGrpc(const absl::Status& status, grpc::ServerContext& call);

// What a caller that left early has seen. REQUIRES: it has left.
absl::StatusCode CodeOf(Departure departure);

}  // namespace cistern::service::rpc

#endif  // CISTERN_SERVICE_RPC_ENGINE_OUTGOING_H_
