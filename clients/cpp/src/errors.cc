#include "clients/cpp/src/errors.h"

#include <algorithm>
#include <chrono>
#include <map>
#include <random>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/strings/cord.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "clients/cpp/src/wire.h"

namespace cistern::client {
namespace {

constexpr char kPayload[] = "type.googleapis.com/cistern.v1.Error";

absl::StatusCode CodeOf(std::string_view reason) {
  using enum absl::StatusCode;
  static const auto& codes =
      *new std::map<std::string_view, absl::StatusCode>{{"CLOSED", kCancelled},
                                                        {"INVALID_REQUEST", kInvalidArgument},
                                                        {"LOAD_FAILED", kAborted},
                                                        {"OUTCOME_UNKNOWN", kUnknown},
                                                        {"QUEUE_FULL", kResourceExhausted},
                                                        {"REDIS_ERROR", kFailedPrecondition},
                                                        {"TIMEOUT", kDeadlineExceeded},
                                                        {"TOO_LARGE", kResourceExhausted},
                                                        {"UNAUTHENTICATED", kUnauthenticated},
                                                        {"UNSUPPORTED_SERVER", kUnimplemented}};
  const auto found = codes.find(reason);
  return found == codes.end() ? kUnavailable : found->second;
}

v1::Error OwnError(std::string_view reason, std::string_view message) {
  v1::Error error;
  error.set_code(static_cast<int>(CodeOf(reason)));
  error.set_reason(std::string(reason));
  error.set_message(std::string(message));
  return error;
}

}  // namespace

Error ErrorOf(const absl::Status& status) {
  v1::Error error;
  if (const auto payload = status.GetPayload(kPayload);
      payload && !error.ParseFromString(std::string(*payload)))
    error.Clear();
  return {error.reason(), std::string(status.message()), error.redis_error(),
          error.may_have_applied(), internal::FromWire(error.retry_after())};
}

namespace internal {

absl::Status StatusOf(const v1::Error& error) {
  absl::Status status(static_cast<absl::StatusCode>(error.code()), error.message());
  v1::Error rest = error;
  rest.clear_message();  // It need not be UTF-8.
  const std::string bytes = rest.SerializeAsString();
  status.SetPayload(kPayload, absl::Cord(absl::string_view(bytes)));
  return status;
}

absl::Status StatusOf(const v1::Result& result) {
  return result.has_error() ? StatusOf(result.error()) : absl::OkStatus();
}

absl::Status Failure(std::string_view reason, std::string_view message) {
  return StatusOf(OwnError(reason, message));
}

absl::Status Unanswered(std::string_view reason, std::string_view message, bool write_was_sent) {
  v1::Error error = OwnError(write_was_sent ? "OUTCOME_UNKNOWN" : reason, message);
  error.set_may_have_applied(write_was_sent);
  return StatusOf(error);
}

absl::Status Closed() { return Failure("CLOSED", "the client is closed"); }

absl::Status StatusOfRedis(const std::string& text) {
  v1::Error error = OwnError("REDIS_ERROR", text);
  error.set_redis_error(text.substr(0, text.find(' ')));
  return StatusOf(error);
}

absl::Status StatusOfRpc(const grpc::Status& end, const grpc::ClientContext& context,
                         const std::string& address, bool writes) {
  const auto trailer = [&trailers = context.GetServerTrailingMetadata()](const char* name) {
    const auto found = trailers.find(name);
    return found == trailers.end() ? "" : std::string(found->second.data(), found->second.size());
  };
  if (end.ok()) return Failure("SHUTTING_DOWN", "Cistern ended the stream");
  if (v1::Error error = OwnError(trailer("cistern-reason"), end.error_message());
      !error.reason().empty()) {
    error.set_code(end.error_code());
    error.set_redis_error(trailer("cistern-redis-error"));
    error.set_may_have_applied(!trailer("cistern-may-have-applied").empty());
    if (int wait = 0; absl::SimpleAtoi(trailer("grpc-retry-pushback-ms"), &wait)) {
      *error.mutable_retry_after() = ToWire(std::chrono::milliseconds(wait));
    }
    return StatusOf(error);
  }
  if (end.error_code() == grpc::UNIMPLEMENTED) {
    return Failure("UNSUPPORTED_SERVER",
                   address + " is a Cistern older than 0.2.0, or is not Cistern's data port");
  }
  return Unanswered(end.error_code() == grpc::DEADLINE_EXCEEDED ? "TIMEOUT" : "CISTERN_UNREACHABLE",
                    absl::StrCat("Cistern at ", address, ": ", end.error_message()), writes);
}

bool HasReason(const absl::Status& status, std::initializer_list<std::string_view> reasons) {
  return !status.ok() && std::ranges::count(reasons, ErrorOf(status).reason) > 0;
}

bool MayPass(const absl::Status& status) {
  return HasReason(status,
                   {"CISTERN_UNREACHABLE", "CLIENT_LIMIT", "OVERLOADED", "POOL_EXHAUSTED",
                    "POOL_SUSPENDED", "REDIS_NOT_READY", "REDIS_UNREACHABLE", "SHUTTING_DOWN"});
}

bool MayRetry(const absl::Status& status) {
  return (MayPass(status) || HasReason(status, {"UNAUTHENTICATED"})) &&
         !ErrorOf(status).may_have_applied;
}

Duration PauseAfter(int tries, const absl::Status& status) {
  thread_local std::minstd_rand random(std::random_device{}());
  const Duration longest = std::chrono::milliseconds(std::min(10 << std::min(tries, 6), 500));
  std::uniform_int_distribution<Duration::rep> pause(longest.count() / 2, longest.count());
  return ErrorOf(status).retry_after + Duration(pause(random));
}

}  // namespace internal

}  // namespace cistern::client
