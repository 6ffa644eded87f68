#include "service/rpc/engine/outgoing.h"

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string>
#include <tuple>

#include "redis/call/call_context.h"
#include "redis/call/errors.h"

namespace cistern::service::rpc {
namespace {

// Callers accept 8 KiB of trailers, and gRPC may send a byte of the message as three.
constexpr std::size_t kMaxStatusMessage = 2000;
// The caller's own clock started earlier than ours, so it gives up a little sooner.
constexpr auto kDeadlineSkew = std::chrono::milliseconds(5);

}  // namespace

grpc::ByteBuffer Serialize(const google::protobuf::Message& message) {
  const grpc::Slice slice(message.ByteSizeLong());
  std::ignore = message.SerializeWithCachedSizesToArray(const_cast<std::uint8_t*>(slice.begin()));
  return {&slice, 1};
}

grpc::Status ToGrpc(const absl::Status& status, grpc::ServerContext& call) {
  if (status.ok()) return grpc::Status::OK;
  call.AddTrailingMetadata("cistern-reason", std::string(Name(ReasonOf(status))));
  if (const std::string word = RedisWordOf(status); !word.empty()) {
    // A script chooses its own error, and gRPC aborts on a trailer that is not printable.
    call.AddTrailingMetadata("cistern-redis-error", Printable(word));
  }
  return {static_cast<grpc::StatusCode>(status.code()),
          std::string(MessageOf(status).substr(0, kMaxStatusMessage))};
}

absl::StatusCode CodeOfAbandonedCall(TimePoint deadline) {
  return Now() + kDeadlineSkew >= deadline ? absl::StatusCode::kDeadlineExceeded
                                           : absl::StatusCode::kCancelled;
}

}  // namespace cistern::service::rpc
