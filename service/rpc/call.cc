#include "service/rpc/call.h"

#include <grpc/support/time.h>
#include <grpcpp/security/auth_context.h>
#include <grpcpp/server_context.h>

#include <chrono>

#include "absl/strings/str_replace.h"
#include "base/errors.h"

namespace cistern::service::rpc {
namespace {

// A longer one counts as none.
constexpr std::chrono::years kLongestTimeout(100);
// A caller gives up a little before the deadline that it sent. Its clock started earlier, and gRPC
// may round a timeout up by 1%, or send an earlier call's that is 3% longer.
constexpr auto kDeadlineSkew = std::chrono::milliseconds(5);
constexpr int kTimeoutPrecision = 25;

}  // namespace

void Call::Begin(const grpc::ServerContext& grpc, std::string_view method) {
  grpc_ = &grpc;
  method_ = method;
  start_time_ = Now();
  // Not deadline(), which overflows on a timeout of over two centuries, such as Go's longest.
  const gpr_timespec left = gpr_convert_clock_type(grpc.raw_deadline(), GPR_TIMESPAN);
  const std::chrono::seconds seconds(left.tv_sec);
  if (seconds >= kLongestTimeout) return;
  deadline_ = left.tv_sec < 0 ? start_time_ : start_time_ + seconds + Duration(left.tv_nsec);
}

void Call::NoteDeparture() {
  const Duration lead = kDeadlineSkew + (deadline_ - start_time_) / kTimeoutPrecision;
  departure_ = Now() >= deadline_ - lead ? Departure::kDeadlineExceeded : Departure::kCancelled;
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
