#include "cache/wire/skimmed_batch.h"

#include <optional>

namespace cistern::cache {
namespace {

struct WireField {
  int number;
  std::string_view contents;
  std::size_t size;  // With its tag and length.
};

// The field that `wire` starts with, if that is whole, length-delimited and numbered below 16.
inline std::optional<WireField> FirstField(std::string_view wire) {
  constexpr std::size_t kLongestHeader = 5;
  constexpr unsigned kLengthDelimited = 2;
  const auto byte = [&](std::size_t at) { return static_cast<std::uint8_t>(wire[at]); };
  if (wire.empty() || (byte(0) & 0x87U) != kLengthDelimited) return std::nullopt;
  std::size_t length = 0;
  for (std::size_t at = 1; at < std::min(wire.size(), kLongestHeader); ++at) {
    length |= std::size_t{byte(at) & 0x7FU} << (7 * (at - 1));
    if (byte(at) >= 0x80) continue;
    if (length >= wire.size() - at) break;
    return WireField{byte(0) >> 3, {wire.data() + at + 1, length}, at + 1 + length};
  }
  return std::nullopt;
}

// Empty unless `message` is that one field.
inline std::string_view OnlyField(std::string_view message, int number) {
  const std::optional<WireField> field = FirstField(message);
  return field && field->number == number && field->size == message.size() ? field->contents : "";
}

}  // namespace

std::string SkimmedOperations::Skim(std::string_view wire) {
  std::string rest;
  int others = 0;
  while (const std::optional<WireField> field = FirstField(wire)) {
    const bool is_operation = field->number == v1::BatchRequest::kOperationsFieldNumber;
    const std::string_view key =
        OnlyField(OnlyField(field->contents, v1::Operation::kGetFieldNumber),
                  v1::GetRequest::kKeyFieldNumber);
    if (is_operation && !key.empty()) {
      if (keys_.empty()) keys_.reserve(wire.size());
      keys_ += key;
      gets_.push_back({static_cast<std::uint32_t>(key.size()), others});
    } else {
      rest += wire.substr(0, field->size);
      others += is_operation ? 1 : 0;
    }
    wire.remove_prefix(field->size);
  }
  rest += wire;
  if (others > 0) keys_.shrink_to_fit();  // Room was taken for their bytes too.
  return rest;
}

}  // namespace cistern::cache
