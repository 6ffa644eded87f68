#include "pool/failure.h"

#include <string>

#include "absl/strings/cord.h"

namespace cistern::pool {
namespace {

constexpr char kFailurePayload[] = "cistern.pool.Failure";

absl::StatusCode CodeOf(Failure failure) {
  switch (failure) {
    case Failure::kExhausted:
    case Failure::kTooManyWaiters:
      return absl::StatusCode::kResourceExhausted;
    case Failure::kSuspended:
    case Failure::kClosed:
      return absl::StatusCode::kUnavailable;
    case Failure::kCancelled:
      return absl::StatusCode::kCancelled;
    case Failure::kDeadline:
      return absl::StatusCode::kDeadlineExceeded;
  }
  return absl::StatusCode::kUnknown;
}

}  // namespace

absl::Status FailureStatus(Failure failure, std::string_view message) {
  absl::Status status(CodeOf(failure), {message.data(), message.size()});
  const std::string name(Name(failure));
  status.SetPayload(kFailurePayload, absl::Cord(name));
  return status;
}

std::optional<Failure> FailureOf(const absl::Status& status) {
  const auto payload = status.GetPayload(kFailurePayload);
  if (!payload.has_value()) return std::nullopt;
  const std::string name(*payload);
  for (size_t i = 0; i < kFailureNames.size(); ++i) {
    if (kFailureNames[i] == name) return static_cast<Failure>(i);
  }
  return std::nullopt;
}

}  // namespace cistern::pool
