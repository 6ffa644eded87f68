#ifndef CISTERN_SERVICE_RPC_TRANSPORT_LIBRARY_LOGS_H_
#define CISTERN_SERVICE_RPC_TRANSPORT_LIBRARY_LOGS_H_

namespace cistern::service::rpc {

// Sends what gRPC and Protobuf log to the process's log. Call it before starting threads.
void CaptureLibraryLogs();

}  // namespace cistern::service::rpc

#endif  // CISTERN_SERVICE_RPC_TRANSPORT_LIBRARY_LOGS_H_
