#include "base/errors.h"

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <array>

#include "absl/strings/ascii.h"
#include "absl/strings/cord.h"

namespace cistern {
namespace {

constexpr char kReasonPayload[] = "cistern/reason";
constexpr char kRedisWordPayload[] = "cistern/redis-error";

struct ReasonRow {
  std::string_view name;
  absl::StatusCode code;
};

// In the order of Reason.
constexpr std::array<ReasonRow, kReasonCount> kReasons = {{
    {"INVALID_REQUEST", absl::StatusCode::kInvalidArgument},
    {"UNKNOWN_CACHE", absl::StatusCode::kNotFound},
    {"UNAUTHENTICATED", absl::StatusCode::kUnauthenticated},
    {"NOT_ALLOWED", absl::StatusCode::kPermissionDenied},
    {"TOO_LARGE", absl::StatusCode::kResourceExhausted},
    {"OVERLOADED", absl::StatusCode::kResourceExhausted},
    {"POOL_EXHAUSTED", absl::StatusCode::kResourceExhausted},
    {"REDIS_OUT_OF_MEMORY", absl::StatusCode::kResourceExhausted},
    {"REDIS_UNREACHABLE", absl::StatusCode::kUnavailable},
    {"REDIS_AUTH_FAILED", absl::StatusCode::kUnavailable},
    {"REDIS_NOT_READY", absl::StatusCode::kUnavailable},
    {"POOL_SUSPENDED", absl::StatusCode::kUnavailable},
    {"SHUTTING_DOWN", absl::StatusCode::kUnavailable},
    {"REDIS_ERROR", absl::StatusCode::kFailedPrecondition},
    {"TIMEOUT", absl::StatusCode::kDeadlineExceeded},
    {"OUTCOME_UNKNOWN", absl::StatusCode::kUnknown},
    {"LEASE_REVOKED", absl::StatusCode::kAborted},
}};

const ReasonRow& RowOf(Reason reason) { return kReasons[static_cast<std::size_t>(reason)]; }

}  // namespace

std::string_view Name(Reason reason) { return RowOf(reason).name; }

absl::Status MakeError(Reason reason, std::string_view message, std::string_view redis_word) {
  absl::Status status(RowOf(reason).code, {message.data(), message.size()});
  // Not Cord(std::string&&): Clang 19 and GCC 12 mangle it differently, so it does not link.
  const std::string name(Name(reason));
  status.SetPayload(kReasonPayload, absl::Cord(name));
  if (!redis_word.empty()) {
    status.SetPayload(kRedisWordPayload,
                      absl::Cord(absl::string_view(redis_word.data(), redis_word.size())));
  }
  return status;
}

Reason ReasonOf(const absl::Status& status) {
  const std::string name(status.GetPayload(kReasonPayload).value_or(absl::Cord()));
  const auto* row = std::ranges::find(kReasons, name, &ReasonRow::name);
  return row == kReasons.end() ? Reason::kRedisError : static_cast<Reason>(row - kReasons.begin());
}

std::string RedisWordOf(const absl::Status& status) {
  return std::string(status.GetPayload(kRedisWordPayload).value_or(absl::Cord()));
}

std::string_view MessageOf(const absl::Status& status) {
  return {status.message().data(), status.message().size()};
}

absl::Status Annotate(const absl::Status& status, std::string_view context) {
  if (status.ok()) return status;
  return MakeError(ReasonOf(status), fmt::format("{}: {}", context, MessageOf(status)),
                   RedisWordOf(status));
}

std::string Printable(std::string_view text, std::size_t limit) {
  std::string result;
  for (const unsigned char byte : text.substr(0, limit)) {
    if (absl::ascii_isprint(byte)) {
      result += static_cast<char>(byte);
    } else {
      result += fmt::format("\\x{:02x}", byte);
    }
  }
  return text.size() > limit ? result + "..." : result;
}

}  // namespace cistern
