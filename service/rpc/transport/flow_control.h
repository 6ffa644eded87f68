#ifndef CISTERN_SERVICE_RPC_TRANSPORT_FLOW_CONTROL_H_
#define CISTERN_SERVICE_RPC_TRANSPORT_FLOW_CONTROL_H_

#include <grpcpp/server_builder.h>

#include <cstddef>

namespace cistern::service::rpc {

// Fixes how many bytes a caller may send ahead, on each call and on each connection. Left alone,
// gRPC would let every call that is not being read send megabytes.
// REQUIRES: all of the process's windows that are over 64 KiB are the same.
void FixUploadWindow(int bytes, grpc::ServerBuilder& builder);

// Keeps gRPC from holding megabytes of read buffers for each connection that was once busy. The
// first must be called before any thread is started.
void ChooseSmallReadBuffers();
void LimitReadBuffers(grpc::ServerBuilder& builder);

// How much of gRPC's own quota is taken by open calls that hold `bytes`.
std::size_t QuotaForOpenCalls(std::size_t bytes);

}  // namespace cistern::service::rpc

#endif  // CISTERN_SERVICE_RPC_TRANSPORT_FLOW_CONTROL_H_
