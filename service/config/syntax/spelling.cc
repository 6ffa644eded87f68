#include "service/config/syntax/spelling.h"

#include <algorithm>
#include <cstddef>
#include <numeric>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"

namespace cistern::service {
namespace {

std::size_t EditDistance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char c : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const std::size_t replace = diagonal + (c == to[i - 1] ? 0 : 1);
      diagonal = std::exchange(row[i], std::min({replace, row[i] + 1, row[i - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

std::string FoldSpelling(std::string_view word) {
  std::string folded;
  for (const char c : word) {
    if (c != '_' && c != '-') folded += absl::ascii_tolower(c);
  }
  return folded;
}

bool IsPlainName(std::string_view text) {
  return !text.empty() && text.size() <= 128 && std::ranges::all_of(text, [](char c) {
    return absl::ascii_isalnum(c) || c == '_' || c == '-' || c == '.';
  });
}

std::string SuggestNearest(std::string_view word, std::span<const std::string> known) {
  const std::string typed = FoldSpelling(word);
  const auto remoteness = [&typed](const std::string& candidate) {
    const std::string folded = FoldSpelling(candidate);
    const std::size_t distance = EditDistance(typed, folded);
    // After a slip of the finger, a shortened name is the likeliest mistake.
    return std::pair(distance > 2 && folded.find(typed) == std::string::npos, distance);
  };
  return "did you mean " + *std::ranges::min_element(known, {}, remoteness) + "?";
}

}  // namespace cistern::service
