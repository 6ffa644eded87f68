#include "cache/wire/multiplex_results.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "cache/wire/results.h"

namespace cistern::cache {
namespace {

constexpr std::size_t kLongestIndex = 10;
constexpr int kErrorsWithMessages = 1000;

}  // namespace

static_assert(int{v1::MultiplexResponse::kResultsFieldNumber} ==
              v1::BatchResponse::kResultsFieldNumber);

std::size_t MultiplexResults::UsualSize(std::size_t max_message_size) {
  return std::min(max_message_size, std::size_t{1} << 20);
}

bool MultiplexResults::AddValue(std::uint64_t index, Value&& value) {
  if (!MakeRoom(index, value.text().size())) return false;
  open_.AddValue(EncodedResponse::Of::kBatch, std::move(value));
  return true;
}

bool MultiplexResults::AddResult(std::uint64_t index, int field,
                                 const google::protobuf::MessageLite& content) {
  if (!MakeRoom(index, content.ByteSizeLong())) return false;
  open_.AddResult(field, content);
  return true;
}

void MultiplexResults::AddErrors(std::uint64_t first_index, std::size_t count,
                                 const absl::Status& error) {
  v1::Result result;
  SetError(error, result);
  const std::uint64_t end = first_index + count;
  std::uint64_t index = first_index;
  while (index < end && ++errors_ <= kErrorsWithMessages &&
         AddResult(index, v1::Result::kErrorFieldNumber, result.error())) {
    ++index;
  }
  if (index < end) StripError(result);
  for (; index < end; ++index) {
    std::ignore = MakeRoom(index, 0);
    open_.AddResult(v1::Result::kErrorFieldNumber, result.error());
  }
}

bool MultiplexResults::MakeRoom(std::uint64_t index, std::size_t content_bytes) {
  // The second index stands for the header of the list.
  const std::size_t bytes = content_bytes + kBareResultBytes + 2 * kLongestIndex;
  if (content_bytes > 0 && bytes > max_message_size_) return false;
  const std::size_t used = open_.size() + indexes_.indexes_size() * kLongestIndex;
  if (used + bytes > UsualSize(max_message_size_)) ClosePart();
  indexes_.add_indexes(index);
  return true;
}

void MultiplexResults::ClosePart() {
  if (indexes_.indexes().empty()) return;
  open_.Merge(indexes_);
  indexes_.clear_indexes();
  const std::size_t size = open_.size();
  parts_.push_back({open_.TakePieces(), size});
}

std::vector<MultiplexResults::Part> MultiplexResults::TakeParts() {
  ClosePart();
  errors_ = 0;
  return std::exchange(parts_, {});
}

}  // namespace cistern::cache
