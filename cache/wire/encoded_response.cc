#include "cache/wire/encoded_response.h"

#include <google/protobuf/io/coded_stream.h>

#include <algorithm>
#include <cstring>
#include <string_view>
#include <tuple>
#include <utility>

#include "absl/strings/str_join.h"

namespace cistern::cache {
namespace {

using google::protobuf::io::CodedOutputStream;

// One this large is a piece of its own.
constexpr std::size_t kLargeValue = std::size_t{64} << 10;
constexpr std::size_t kMostSpareBytes = std::size_t{4} << 10;

constexpr int kNestingField = 1;
static_assert(v1::BatchResponse::kResultsFieldNumber == kNestingField &&
              v1::Result::kGetFieldNumber == kNestingField &&
              v1::GetManyResponse::kResultsFieldNumber == kNestingField);

// Of a length-delimited field that is numbered below 16.
std::size_t FieldSize(std::size_t length) {
  return 1 + CodedOutputStream::VarintSize64(length) + length;
}

// Returns the header's end.
std::uint8_t* WriteFieldHeader(int field, std::size_t length, std::uint8_t* wire) {
  *wire = static_cast<std::uint8_t>(field << 3 | 2);
  return CodedOutputStream::WriteVarint64ToArray(length, wire + 1);
}

}  // namespace

void EncodedResponse::Expect(std::size_t bytes) { tail_.reserve(std::min(bytes, kLargeValue)); }

void EncodedResponse::AddValue(Of type, Value&& value) {
  const std::string_view text = value.text();
  const std::size_t get_size =
      (value.found() ? 2 : 0) + (text.empty() ? 0 : FieldSize(text.size()));
  const std::size_t size = type == Of::kGet       ? get_size
                           : type == Of::kGetMany ? FieldSize(get_size)
                                                  : FieldSize(FieldSize(get_size));
  const bool large = text.size() >= kLargeValue;
  std::uint8_t* wire = Extend(large ? size - text.size() : size);
  if (type == Of::kBatch) wire = WriteFieldHeader(kNestingField, FieldSize(get_size), wire);
  if (type != Of::kGet) wire = WriteFieldHeader(kNestingField, get_size, wire);
  if (!value.found()) return;
  *wire++ = v1::GetResponse::kFoundFieldNumber << 3;
  *wire++ = 1;
  if (text.empty()) return;
  wire = WriteFieldHeader(v1::GetResponse::kValueFieldNumber, text.size(), wire);
  if (!large) {
    std::memcpy(wire, text.data(), text.size());
    return;
  }
  pieces_size_ += tail_.size() + text.size();
  CloseTail();
  pieces_.push_back(std::move(value).Release());
}

void EncodedResponse::AddResult(int field, const google::protobuf::MessageLite& content) {
  const auto tag = static_cast<std::uint32_t>(field << 3 | 2);
  const std::size_t size = content.ByteSizeLong();
  const std::size_t result_size =
      CodedOutputStream::VarintSize32(tag) + CodedOutputStream::VarintSize64(size) + size;
  std::uint8_t* wire = WriteFieldHeader(kNestingField, result_size, Extend(FieldSize(result_size)));
  wire = CodedOutputStream::WriteTagToArray(tag, wire);
  std::ignore =
      content.SerializeWithCachedSizesToArray(CodedOutputStream::WriteVarint64ToArray(size, wire));
}

std::uint8_t* EncodedResponse::Extend(std::size_t bytes) {
  tail_.resize(tail_.size() + bytes);
  return reinterpret_cast<std::uint8_t*>(tail_.data() + tail_.size() - bytes);
}

void EncodedResponse::CloseTail() {
  // A piece is kept until it is sent, and only its size counts against the memory budget.
  if (tail_.capacity() - tail_.size() > kMostSpareBytes) tail_.shrink_to_fit();
  pieces_.push_back(std::exchange(tail_, {}));
}

void EncodedResponse::Merge(const google::protobuf::MessageLite& message) {
  std::ignore = message.AppendToString(&tail_);
}

std::vector<std::string> EncodedResponse::TakePieces() {
  pieces_size_ = 0;
  CloseTail();
  return std::exchange(pieces_, {});
}

v1::BatchResponse EncodedResponse::TakeBatchResponse() {
  const std::string whole = absl::StrJoin(TakePieces(), "");
  v1::BatchResponse response;
  std::ignore = response.ParseFromString(whole);
  return response;
}

}  // namespace cistern::cache
