#ifndef CISTERN_CLI_RPC_CHANNEL_H_
#define CISTERN_CLI_RPC_CHANNEL_H_

#include <memory>
#include <optional>
#include <string>

#include "cistern/v1/cache.pb.h"
#include "cli/rpc/endpoint.h"
#include "cli/text/units.h"

namespace grpc {
class Channel;
class ClientContext;
class Status;
}  // namespace grpc

namespace cistern::cli {

// A channel with a connection of its own, which accepts replies of any size.
std::shared_ptr<grpc::Channel> OpenChannel(const Endpoint& endpoint);

// Gives a call the endpoint's token, and a deadline `timeout` from now.
void PrepareContext(const Endpoint& endpoint, std::optional<Duration> timeout,
                    grpc::ClientContext& context);

// Why a finished call failed. When the failure is gRPC's and not Cistern's, the reason is the name
// of the status code, and the message also says where the call went and what to check.
v1::Error DescribeFailure(const Endpoint& endpoint, const grpc::ClientContext& context,
                          const grpc::Status& status);

// As DescribeFailure(), but after a failed TLS handshake it dials once more, to see whether the
// server's certificate has expired, which gRPC does not say. Blocks for up to two seconds.
v1::Error InvestigateFailure(const Endpoint& endpoint, const grpc::ClientContext& context,
                             const grpc::Status& status);

}  // namespace cistern::cli

#endif  // CISTERN_CLI_RPC_CHANNEL_H_
