#include "service/config/syntax/spelling.h"

#include <algorithm>
#include <cstddef>
#include <numeric>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"

namespace cistern::service {
namespace {

constexpr std::size_t kMostChoicesListed = 24;

// In letters added, dropped, replaced, or swapped with their neighbour.
std::size_t EditDistance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  std::vector<std::size_t> last_row = row;
  for (std::size_t i = 1; i <= from.size(); ++i) {
    const std::vector<std::size_t> row_before_last = std::exchange(last_row, row);
    row[0] = i;
    for (std::size_t j = 1; j <= to.size(); ++j) {
      const std::size_t replace = last_row[j - 1] + (from[i - 1] == to[j - 1] ? 0 : 1);
      row[j] = std::min({replace, last_row[j] + 1, row[j - 1] + 1});
      if (i > 1 && j > 1 && from[i - 1] == to[j - 2] && from[i - 2] == to[j - 1]) {
        row[j] = std::min(row[j], row_before_last[j - 2] + 1);
      }
    }
  }
  return row.back();
}

// The likelier mistakes come first.
enum class Likeness { kSlip, kShortened, kNone };

std::pair<Likeness, std::size_t> CompareSpellings(const std::string& typed,
                                                  const std::string& known) {
  const std::size_t distance = EditDistance(typed, known);
  if (distance <= std::min<std::size_t>(typed.size() / 3, 2)) return {Likeness::kSlip, distance};
  const bool shortened = typed.size() > 2 ? known.find(typed) != std::string::npos
                                          : typed.size() == 2 && known.starts_with(typed);
  return {shortened ? Likeness::kShortened : Likeness::kNone, distance};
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
    return CompareSpellings(typed, FoldSpelling(candidate));
  };
  const std::string& nearest = *std::ranges::min_element(known, {}, remoteness);
  if (remoteness(nearest).first != Likeness::kNone) return "did you mean " + nearest + "?";
  const auto listed = known.first(std::min(known.size(), kMostChoicesListed));
  return "expected one of " + absl::StrJoin(listed.begin(), listed.end(), ", ") +
         (listed.size() < known.size() ? ", ..." : "");
}

}  // namespace cistern::service
