#include "redis/protocol/piecewise_reader.h"

#include <algorithm>
#include <charconv>
#include <cstdint>

namespace cistern::redis {
namespace {

// A server may announce any length.
constexpr std::uint64_t kMostBytesReserved = std::uint64_t{64} << 20;
constexpr std::int64_t kMostItemsReserved = std::int64_t{1} << 17;

}  // namespace

void PiecewiseReader::Feed(std::string_view bytes) {
  while (!bytes.empty() && !malformed_) {
    const bool in_header = value_ == nullptr ? bytes.front() == '*' : !array_header_.empty();
    if (value_ == nullptr) {
      value_ = open_.empty() ? &root_ : &open_.back().array->items.emplace_back();
    }
    bytes.remove_prefix(in_header ? FeedArrayHeader(bytes) : FeedScalar(bytes));
  }
}

std::size_t PiecewiseReader::FeedArrayHeader(std::string_view bytes) {
  const std::size_t line_end = bytes.find('\n');
  array_header_ += bytes.substr(0, line_end);
  if (line_end == std::string_view::npos) return bytes.size();

  std::int64_t length = 0;
  std::from_chars(array_header_.data() + 1, array_header_.data() + array_header_.size(), length);
  array_header_.clear();
  if (length >= 0) {
    value_->type = Reply::Type::kArray;
    value_->items.reserve(std::min(length, kMostItemsReserved));
    open_.push_back({value_, static_cast<std::size_t>(length)});
  }
  EndValue();
  return line_end + 1;
}

std::size_t PiecewiseReader::FeedScalar(std::string_view bytes) {
  bytes = bytes.substr(0, *scalar_.Scan(bytes));
  const ReplyGuard::Measure& measure = scalar_.measure();
  const bool large = measure.is_bulk && measure.bytes > ValueReader::kLargestValue;
  large ? AppendToLargeString(bytes) : reader_.Feed(bytes);
  if (!measure.complete) return bytes.size();

  if (large) {
    value_->type = Reply::Type::kBulk;
    value_->text.resize(measure.bytes);
    if (!reader_.unread().empty()) reader_ = ValueReader();  // It has the start of the length.
  } else {
    malformed_ = !reader_.ReadInto(*value_);
  }
  scalar_.Reset();
  EndValue();
  return bytes.size();
}

// Leaves out the string's length, with which `bytes` may begin, and takes in its CRLF.
void PiecewiseReader::AppendToLargeString(std::string_view bytes) {
  const std::uint64_t with_line_end = scalar_.measure().bytes + 2;
  const std::uint64_t arrived = with_line_end - scalar_.bulk_left();
  std::string& text = value_->text;
  text.reserve(arrived > kMostBytesReserved ? with_line_end
                                            : std::min(with_line_end, kMostBytesReserved));
  text += bytes.substr(bytes.size() - (arrived - text.size()));
}

void PiecewiseReader::EndValue() {
  value_ = nullptr;
  while (!open_.empty() && open_.back().array->items.size() == open_.back().length) {
    open_.pop_back();
  }
}

}  // namespace cistern::redis
