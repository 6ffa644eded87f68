#include "service/rpc/engine/grpc_call.h"

#include <grpc/support/time.h>
#include <grpcpp/security/auth_context.h>
#include <grpcpp/support/proto_buffer_reader.h>

#include <chrono>
#include <tuple>

#include "absl/strings/str_replace.h"

namespace cistern::service::rpc {

Duration TimeoutOf(const grpc::ServerContext& grpc) {
  constexpr std::chrono::years kLongestTimeout(100);  // A longer one counts as none.
  // Not deadline(), which overflows on a timeout of over two centuries, such as Go's longest.
  const gpr_timespec left = gpr_convert_clock_type(grpc.raw_deadline(), GPR_TIMESPAN);
  const std::chrono::seconds seconds(left.tv_sec);
  if (seconds >= kLongestTimeout) return kOff;
  return left.tv_sec < 0 ? Duration::zero() : seconds + Duration(left.tv_nsec);
}

std::string_view HeaderOf(const grpc::ServerContext& grpc, std::string_view name) {
  const auto& headers = grpc.client_metadata();
  const auto found = headers.find({name.data(), name.size()});
  if (found == headers.end()) return {};
  return {found->second.data(), found->second.size()};
}

std::string PeerOf(const grpc::ServerContext& grpc) {
  return absl::StrReplaceAll(grpc.peer(),
                             {{"ipv4:", ""}, {"ipv6:", ""}, {"%5B", "["}, {"%5D", "]"}});
}

std::vector<std::string> CertificateNamesOf(const grpc::ServerContext& grpc) {
  std::vector<std::string> names;
  const auto auth = grpc.auth_context();
  if (!auth) return names;
  for (const char* property : {"x509_subject_alternative_name", "x509_common_name"}) {
    for (const grpc::string_ref& name : auth->FindPropertyValues(property)) {
      names.emplace_back(name.data(), name.size());
    }
  }
  return names;
}

std::string_view GrpcPayload::Joined() const {
  if (joined_.size() != size() && !bytes_.TrySingleSlice(&joined_).ok()) {
    std::ignore = bytes_.DumpToSingleSlice(&joined_);  // Fails only for a buffer with no message.
  }
  return {reinterpret_cast<const char*>(joined_.begin()), joined_.size()};
}

bool GrpcPayload::Read(Reader reader) const {
  grpc::ProtoBufferReader stream(&bytes_);
  return reader(stream);
}

}  // namespace cistern::service::rpc
