#ifndef CISTERN_SERVICE_RPC_TRANSPORT_GOAWAY_H_
#define CISTERN_SERVICE_RPC_TRANSPORT_GOAWAY_H_

#include <grpcpp/server.h>

namespace cistern::service::rpc {

// Tells every connected caller to make its next calls elsewhere, and goes on serving.
//
// Server::Shutdown() also sends GOAWAY, but from that instant it cancels each call that arrives,
// and callers do not retry those. So a busy replica could never stop without failing some.
void SendGoaway(grpc::Server& server);

}  // namespace cistern::service::rpc

#endif  // CISTERN_SERVICE_RPC_TRANSPORT_GOAWAY_H_
