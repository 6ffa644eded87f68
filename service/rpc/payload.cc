#include <google/protobuf/descriptor.h>
#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/wire_format_lite.h>
#include <grpcpp/support/byte_buffer.h>
#include <grpcpp/support/proto_buffer_reader.h>
#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <cstdint>

#include "base/errors.h"
#include "service/rpc/call.h"

namespace cistern::service::rpc {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::io::CodedInputStream;
using Wire = google::protobuf::internal::WireFormatLite;

constexpr std::size_t kSmallestField = 2;
// Skimming copies a request twice, which large values would not repay.
constexpr std::size_t kLargestSkimmed = std::size_t{256} << 10;

// Adds the fields of a message of `type` to `count`, and stops once that passes `limit`. False if
// the bytes are malformed. No request type contains itself, which bounds the recursion.
bool CountFields(CodedInputStream& input, const Descriptor& type, std::size_t limit,
                 std::size_t& count) {
  while (count <= limit) {
    const std::uint32_t tag = input.ReadTag();
    if (tag == 0) return input.ConsumedEntireMessage();
    ++count;
    const Wire::WireType wire_type = Wire::GetTagWireType(tag);
    // A group would hide its fields from the count, and proto3 has none.
    if (wire_type == Wire::WIRETYPE_START_GROUP) return false;
    const auto* field = type.FindFieldByNumber(Wire::GetTagFieldNumber(tag));
    const Descriptor* inner = field != nullptr ? field->message_type() : nullptr;
    if (inner == nullptr || wire_type != Wire::WIRETYPE_LENGTH_DELIMITED) {
      if (!Wire::SkipField(&input, tag)) return false;
      continue;
    }
    const auto outer_limit = input.ReadLengthAndPushLimit();
    if (!CountFields(input, *inner, limit, count)) return false;
    input.PopLimit(outer_limit);
  }
  return true;
}

absl::Status Malformed(const Descriptor& type) {
  return MakeError(Reason::kInvalidRequest,
                   fmt::format("the request is not a valid {}: it is cut short or of another type, "
                               "or a string field is not UTF-8",
                               type.full_name()));
}

}  // namespace

absl::Status Payload::ParseInto(google::protobuf::Message& message) const {
  const std::size_t bytes = size();
  if (const std::size_t limit = limits_.max_bytes; bytes > limit) {
    return MakeError(
        Reason::kTooLarge,
        fmt::format("the request has {} bytes, and limits.max_message_size is {}", bytes, limit));
  }
  if (const std::size_t limit = limits_.max_fields; bytes > limit * kSmallestField) {
    grpc::ProtoBufferReader reader(&bytes_);
    CodedInputStream input(&reader);
    std::size_t count = 0;
    const Descriptor& type = *message.GetDescriptor();
    if (!CountFields(input, type, limit, count)) return Malformed(type);
    if (count > limit) {
      return MakeError(Reason::kTooLarge,
                       fmt::format("the request has over {} keys, arguments and other fields; send "
                                   "it in parts, each within limits.max_batch_operations",
                                   limit));
    }
  }
  grpc::ProtoBufferReader reader(&bytes_);
  return message.ParseFromZeroCopyStream(&reader) ? absl::OkStatus()
                                                  : Malformed(*message.GetDescriptor());
}

absl::Status Payload::ParseInto(google::protobuf::Message& message,
                                absl::FunctionRef<std::string(std::string_view)> skim) const {
  const std::size_t largest =
      std::min({kLargestSkimmed, limits_.max_bytes.load(), limits_.max_fields * kSmallestField});
  grpc::Slice whole;
  if (size() > largest || !bytes_.DumpToSingleSlice(&whole).ok()) return ParseInto(message);
  const std::string rest = skim({reinterpret_cast<const char*>(whole.begin()), whole.size()});
  return message.ParseFromString(rest) ? absl::OkStatus() : Malformed(*message.GetDescriptor());
}

std::size_t Payload::CountField(int number, std::size_t limit) const {
  grpc::ProtoBufferReader reader(&bytes_);
  CodedInputStream input(&reader);
  std::size_t count = 0;
  while (count < limit) {
    const std::uint32_t tag = input.ReadTag();
    if (tag == 0 || !Wire::SkipField(&input, tag)) break;
    if (Wire::GetTagFieldNumber(tag) == number) ++count;
  }
  return count;
}

std::size_t Payload::size() const { return bytes_.Length(); }

}  // namespace cistern::service::rpc
