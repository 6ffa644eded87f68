#ifndef CISTERN_SERVICE_RPC_ENGINE_GRPC_CALL_H_
#define CISTERN_SERVICE_RPC_ENGINE_GRPC_CALL_H_

#include <grpcpp/server_context.h>
#include <grpcpp/support/byte_buffer.h>
#include <grpcpp/support/slice.h>

#include <string>
#include <string_view>
#include <vector>

#include "service/rpc/call.h"
#include "service/rpc/payload.h"

namespace cistern::service::rpc {

// What is left of the caller's deadline; kOff if it has none.
Duration TimeoutOf(const grpc::ServerContext& grpc);
std::string_view HeaderOf(const grpc::ServerContext& grpc, std::string_view name);
std::string PeerOf(const grpc::ServerContext& grpc);
std::vector<std::string> CertificateNamesOf(const grpc::ServerContext& grpc);

// Answers the questions of Call from gRPC's context. `Kind` is UnaryCall or Stream.
template <typename Kind>
class GrpcCall : public Kind {
 public:
  std::string_view Header(std::string_view name) const final { return HeaderOf(grpc_, name); }
  std::string Peer() const final { return PeerOf(grpc_); }
  std::vector<std::string> CertificateNames() const final { return CertificateNamesOf(grpc_); }

 protected:
  ~GrpcCall() = default;

  grpc::ServerContext grpc_;
};

// A request in gRPC's buffers, which must outlive it.
class GrpcPayload final : public Payload {
 public:
  GrpcPayload(grpc::ByteBuffer& bytes, const MessageLimits& limits)
      : Payload(bytes.Length(), limits), bytes_(bytes) {}

 private:
  std::string_view Joined() const override;
  bool Read(Reader reader) const override;

  grpc::ByteBuffer& bytes_;
  mutable grpc::Slice joined_;
};

}  // namespace cistern::service::rpc

#endif  // CISTERN_SERVICE_RPC_ENGINE_GRPC_CALL_H_
