#include "cache/wire/encoded_response.h"

#include <google/protobuf/io/coded_stream.h>

#include <algorithm>
#include <array>
#include <string_view>
#include <tuple>
#include <utility>

#include "absl/strings/str_join.h"

namespace cistern::cache {
namespace {

using google::protobuf::io::CodedOutputStream;

// One this large is a piece of its own.
constexpr std::size_t kLargeValue = std::size_t{64} << 10;

constexpr int kNestingField = 1;
static_assert(v1::BatchResponse::kResultsFieldNumber == kNestingField &&
              v1::Result::kGetFieldNumber == kNestingField &&
              v1::GetManyResponse::kResultsFieldNumber == kNestingField);

// What comes before a body, written from the inside out, since a field starts with its length.
class WireHeader {
 public:
  explicit WireHeader(std::size_t body_size) : body_size_(body_size) {}

  // Makes all so far the contents of a length-delimited field.
  void Wrap(int field) {
    const std::size_t length = text().size() + body_size_;
    begin_ -= CodedOutputStream::VarintSize64(length);
    CodedOutputStream::WriteVarint64ToArray(length, &bytes_[begin_]);
    bytes_[--begin_] = static_cast<std::uint8_t>(field << 3 | 2);
  }

  void PrependTrue(int field) {
    bytes_[--begin_] = 1;
    bytes_[--begin_] = static_cast<std::uint8_t>(field << 3);
  }

  std::string_view text() const {
    return {reinterpret_cast<const char*>(bytes_.data()) + begin_, bytes_.size() - begin_};
  }

 private:
  const std::size_t body_size_;
  std::array<std::uint8_t, 40> bytes_{};  // Enough for three lengths, their tags and a flag.
  std::size_t begin_ = bytes_.size();
};

}  // namespace

void EncodedResponse::Expect(std::size_t bytes) { tail_.reserve(std::min(bytes, kLargeValue)); }

void EncodedResponse::AddValue(Of type, Value value) {
  const std::size_t value_size = value ? value->size() : 0;
  WireHeader header(value_size);
  if (value_size > 0) header.Wrap(v1::GetResponse::kValueFieldNumber);
  if (value) header.PrependTrue(v1::GetResponse::kFoundFieldNumber);
  for (int depth = 0; depth < static_cast<int>(type); ++depth) header.Wrap(kNestingField);
  tail_ += header.text();

  if (value_size >= kLargeValue) {
    pieces_size_ = size() + value_size;
    pieces_.push_back(std::exchange(tail_, {}));
    pieces_.push_back(*std::move(value));
  } else if (value) {
    tail_ += *value;
  }
}

void EncodedResponse::AddResult(const v1::Result& result) {
  WireHeader header(result.ByteSizeLong());
  header.Wrap(kNestingField);
  tail_ += header.text();
  Merge(result);
}

void EncodedResponse::Merge(const google::protobuf::MessageLite& message) {
  std::ignore = message.AppendToString(&tail_);
}

std::vector<std::string> EncodedResponse::TakePieces() {
  pieces_size_ = 0;
  pieces_.push_back(std::exchange(tail_, {}));
  return std::exchange(pieces_, {});
}

v1::BatchResponse EncodedResponse::TakeBatchResponse() {
  const std::string whole = absl::StrJoin(TakePieces(), "");
  v1::BatchResponse response;
  std::ignore = response.ParseFromString(whole);
  return response;
}

}  // namespace cistern::cache
