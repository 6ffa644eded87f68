#include "service/rpc/payload.h"

#include <google/protobuf/descriptor.h>
#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/wire_format_lite.h>
#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <cstdint>

#include "base/errors.h"

namespace cistern::service::rpc {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::io::CodedInputStream;
using Wire = google::protobuf::internal::WireFormatLite;

constexpr std::size_t kSmallestField = 2;
// Up to this size a request is read in one piece, which is quicker even if that takes a copy.
constexpr std::size_t kLargestJoined = std::size_t{256} << 10;
constexpr int kLongestFirstField = 1024;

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

// False if the bytes are malformed.
bool OutlineTopLevel(CodedInputStream& input, Payload::Outline& outline) {
  constexpr std::uint32_t kFirstFieldTag = Wire::MakeTag(1, Wire::WIRETYPE_LENGTH_DELIMITED);
  constexpr std::uint32_t kItemTag = Wire::MakeTag(2, Wire::WIRETYPE_LENGTH_DELIMITED);
  while (const std::uint32_t tag = input.ReadTag()) {
    int length = 0;
    if (tag == kFirstFieldTag) {
      if (!input.ReadVarintSizeAsInt(&length)) return false;
      const int kept = std::min(length, kLongestFirstField);
      if (!input.ReadString(&outline.first_field, kept) || !input.Skip(length - kept)) return false;
    } else if (tag == kItemTag) {
      // SkipField() could do this, but it is not inlined, and a batch has a field for each item.
      if (!input.ReadVarintSizeAsInt(&length) || !input.Skip(length)) return false;
    } else if (!Wire::SkipField(&input, tag)) {
      return false;
    }
    if (Wire::GetTagFieldNumber(tag) == 2) ++outline.second_fields;
  }
  return input.ConsumedEntireMessage();
}

}  // namespace

template <typename Scanner>
bool Payload::Scan(Scanner scanner) const {
  if (size_ > kLargestJoined) {
    return Read([&](google::protobuf::io::ZeroCopyInputStream& stream) {
      CodedInputStream input(&stream);
      return scanner(input);
    });
  }
  const std::string_view bytes = Joined();
  CodedInputStream input(reinterpret_cast<const std::uint8_t*>(bytes.data()),
                         static_cast<int>(bytes.size()));
  return scanner(input);
}

Payload::Outline Payload::Survey(const Descriptor& type) const {
  Outline outline;
  const std::size_t max_fields = limits_.max_fields;
  bool sound = Scan([&](CodedInputStream& input) { return OutlineTopLevel(input, outline); });
  outline.whole = sound;
  if (const std::size_t limit = limits_.max_bytes; size_ > limit) {
    outline.status = MakeError(
        Reason::kTooLarge,
        fmt::format("the request has {} bytes, and limits.max_message_size is {}", size_, limit));
    return outline;
  }
  if (sound && size_ > std::min(kLargestJoined, max_fields * kSmallestField)) {
    sound = Scan([&](CodedInputStream& input) {
      return CountFields(input, type, max_fields, outline.counted_fields);
    });
  }
  if (!sound) {
    outline.status = Malformed(type);
  } else if (outline.counted_fields > max_fields) {
    outline.status =
        MakeError(Reason::kTooLarge,
                  fmt::format("the request has over {} keys, arguments and other fields; send "
                              "it in parts, each within limits.max_batch_operations",
                              max_fields));
  }
  return outline;
}

absl::Status Payload::ParseInto(google::protobuf::Message& message) const {
  const Outline outline = Survey(*message.GetDescriptor());
  return outline.status.ok() ? Parse(message) : outline.status;
}

absl::Status Payload::Parse(google::protobuf::Message& message) const {
  const bool parsed = size_ <= kLargestJoined
                          ? message.ParseFromArray(Joined().data(), static_cast<int>(size_))
                          : Read([&](google::protobuf::io::ZeroCopyInputStream& stream) {
                              return message.ParseFromZeroCopyStream(&stream);
                            });
  return parsed ? absl::OkStatus() : Malformed(*message.GetDescriptor());
}

absl::Status Payload::Parse(google::protobuf::Message& message,
                            absl::FunctionRef<std::string(std::string_view)> skim) const {
  if (size_ > kLargestJoined) return Parse(message);
  return message.ParseFromString(skim(Joined())) ? absl::OkStatus()
                                                 : Malformed(*message.GetDescriptor());
}

}  // namespace cistern::service::rpc
