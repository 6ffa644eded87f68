#ifndef CISTERN_CLIENTS_CPP_SRC_WIRE_H_
#define CISTERN_CLIENTS_CPP_SRC_WIRE_H_

#include <grpcpp/impl/codegen/proto_utils.h>
#include <grpcpp/support/byte_buffer.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <string>

#include "cistern/client/options.h"
#include "cistern/client/values.h"
#include "cistern/v1/cache.pb.h"

namespace cistern::client::internal {

inline google::protobuf::Duration ToWire(Duration span) {
  google::protobuf::Duration wire;
  wire.set_seconds(span / std::chrono::seconds(1));
  wire.set_nanos(static_cast<std::int32_t>((span % std::chrono::seconds(1)).count()));
  return wire;
}

// Cistern's longest TTL is more than a Duration holds.
inline Duration FromWire(const google::protobuf::Duration& wire) {
  constexpr std::int64_t kMostSeconds = Duration::max() / std::chrono::seconds(1) - 1;
  return std::chrono::seconds(std::min(wire.seconds(), kMostSeconds)) + Duration(wire.nanos());
}

inline Reply ReplyOf(const v1::Value& value) {
  using enum Reply::Kind;
  if (value.has_integer()) return {.kind = kInteger, .integer = value.integer()};
  if (value.has_bulk()) return {.kind = kBulk, .text = value.bulk()};
  if (value.has_status()) return {.kind = kStatus, .text = value.status()};
  if (value.has_error()) return {.kind = kError, .text = value.error()};
  Reply reply{.kind = value.has_array() ? kArray : kNil};
  for (const v1::Value& item : value.array().items()) reply.items.push_back(ReplyOf(item));
  return reply;
}

inline grpc::ByteBuffer ToBuffer(const std::string& bytes) {
  const grpc::Slice slice(bytes);
  return {&slice, 1};
}

// A message that cannot be read comes out empty.
template <typename Message>
Message Parse(grpc::ByteBuffer& buffer) {
  Message message;
  if (!grpc::SerializationTraits<Message>::Deserialize(&buffer, &message).ok()) message.Clear();
  return message;
}

}  // namespace cistern::client::internal

#endif  // CISTERN_CLIENTS_CPP_SRC_WIRE_H_
