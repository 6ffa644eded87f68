#include "service/rpc/call.h"

#include <chrono>

#include "base/errors.h"

namespace cistern::service::rpc {
namespace {

// A caller gives up a little before the deadline that it sent. Its clock started earlier, and gRPC
// may round a timeout up by 1%, or send an earlier call's that is 3% longer.
constexpr auto kDeadlineSkew = std::chrono::milliseconds(5);
constexpr int kTimeoutPrecision = 25;

}  // namespace

void Call::Begin(std::string_view method, Duration timeout) {
  method_ = method;
  start_time_ = Now();
  deadline_ = After(start_time_, timeout);
}

void Call::NoteDeparture() {
  const Duration lead = kDeadlineSkew + (deadline_ - start_time_) / kTimeoutPrecision;
  departure_ = Now() >= deadline_ - lead ? Departure::kDeadlineExceeded : Departure::kCancelled;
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
