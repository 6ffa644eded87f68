#include "service/rpc/call.h"

#include <grpcpp/security/auth_context.h>
#include <grpcpp/server_context.h>

#include <chrono>

#include "absl/strings/str_replace.h"
#include "redis/call/errors.h"

namespace cistern::service::rpc {

void Call::Begin(const grpc::ServerContext& grpc, std::string_view method) {
  grpc_ = &grpc;
  method_ = method;
  start_time_ = Now();
  const auto deadline = grpc.deadline();
  if (deadline == std::chrono::system_clock::time_point::max()) return;
  const Duration left = deadline - std::chrono::system_clock::now();
  deadline_ = After(start_time_, std::max(left, Duration::zero()));
}

std::string_view Call::Header(std::string_view name) const {
  const auto& headers = grpc_->client_metadata();
  const auto found = headers.find({name.data(), name.size()});
  if (found == headers.end()) return {};
  return {found->second.data(), found->second.size()};
}

std::string Call::Peer() const {
  return absl::StrReplaceAll(grpc_->peer(),
                             {{"ipv4:", ""}, {"ipv6:", ""}, {"%5B", "["}, {"%5D", "]"}});
}

std::vector<std::string> Call::CertificateNames() const {
  std::vector<std::string> names;
  const auto auth = grpc_->auth_context();
  if (!auth) return names;
  for (const char* property : {"x509_subject_alternative_name", "x509_common_name"}) {
    for (const grpc::string_ref& name : auth->FindPropertyValues(property)) {
      names.emplace_back(name.data(), name.size());
    }
  }
  return names;
}

std::shared_ptr<CallContext> Call::NewContext() const {
  auto context = std::make_shared<CallContext>();
  context->caller.rpc = method_;
  context->deadline = deadline_;
  return context;
}

absl::Status NoRequest() { return MakeError(Reason::kInvalidRequest, "the call has no request"); }

absl::Status ShuttingDown() { return MakeError(Reason::kShuttingDown, "Cistern is shutting down"); }

}  // namespace cistern::service::rpc
