#include "cli/arguments.h"

#include <algorithm>

#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "cli/failure.h"
#include "cli/text/escape.h"
#include "spdlog/fmt/fmt.h"

namespace cistern::cli {

std::string Arguments::Text(const std::string& name) const {
  return Has(name) ? List(name).back() : "";
}

std::optional<int64_t> Arguments::Integer(const std::string& name, int64_t min, int64_t max) const {
  if (!Has(name)) return std::nullopt;
  int64_t value = 0;
  if (!absl::SimpleAtoi(Text(name), &value) || value < min || value > max) {
    Refuse(name, fmt::format("a whole number from {} to {}", min, max));
  }
  return value;
}

std::optional<int> Arguments::Count(const std::string& name, int max) const {
  if (!Has(name)) return std::nullopt;
  return static_cast<int>(*Integer(name, 1, max));
}

std::optional<Duration> Arguments::PositiveDuration(const std::string& name) const {
  if (!Has(name)) return std::nullopt;
  const std::optional<Duration> value = ParseDuration(Text(name));
  if (!value || *value <= Duration::zero()) {
    Refuse(name, "a duration above zero with its unit, such as 500ms, 30s, 1h30m or 7d");
  }
  return value;
}

std::optional<int64_t> Arguments::Size(const std::string& name, int64_t max) const {
  if (!Has(name)) return std::nullopt;
  const std::optional<int64_t> value = ParseBytes(Text(name));
  if (!value || *value > max) {
    Refuse(name, fmt::format("a size up to {}, such as 100, 4KiB or 1MB", FormatBytes(max)));
  }
  return value;
}

std::optional<int> Arguments::Choice(const std::string& name,
                                     const std::vector<std::string>& choices) const {
  if (!Has(name)) return std::nullopt;
  const auto choice = std::ranges::find(choices, Text(name));
  if (choice == choices.end()) Refuse(name, "one of " + absl::StrJoin(choices, ", "));
  return static_cast<int>(choice - choices.begin());
}

void Arguments::AllowOneOf(const std::vector<std::string>& names) const {
  std::vector<std::string> given = names;
  std::erase_if(given, [&](const std::string& name) { return !Has(name); });
  if (given.size() > 1) throw UsageError(absl::StrJoin(given, " and ") + " cannot go together");
}

void Arguments::Refuse(const std::string& name, const std::string& expected) const {
  throw UsageError(fmt::format("{} must be {}, not {}", name, expected, Quote(Text(name))));
}

}  // namespace cistern::cli
