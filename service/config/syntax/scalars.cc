#include "service/config/syntax/scalars.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/ascii.h"

namespace cistern::service {
namespace {

struct Unit {
  double factor;
  std::array<std::string_view, 5> names;
};

constexpr auto kTimeUnits = std::to_array<Unit>({
    {1, {"ns"}},
    {1e3, {"us", "µs"}},
    {1e6, {"ms", "msec", "millis", "millisecond", "milliseconds"}},
    {1e9, {"s", "sec", "secs", "second", "seconds"}},
    {60e9, {"m", "min", "mins", "minute", "minutes"}},
    {3'600e9, {"h", "hr", "hrs", "hour", "hours"}},
    {86'400e9, {"d", "day", "days"}},
});

constexpr auto kSizeUnits = std::to_array<Unit>({
    {1, {"b", "byte", "bytes"}},
    {1e3, {"k", "kb"}},
    {1e6, {"m", "mb"}},
    {1e9, {"g", "gb"}},
    {1e12, {"t", "tb"}},
    {0x1p10, {"ki", "kib"}},
    {0x1p20, {"mi", "mib"}},
    {0x1p30, {"gi", "gib"}},
    {0x1p40, {"ti", "tib"}},
});

// A number, and the word after it if there is one.
struct Quantity {
  double number = 0;
  std::string unit;

  bool IsWhole() const { return number == std::trunc(number); }

  std::optional<double> In(std::span<const Unit> units) const {
    for (const Unit& known : units) {
      if (!unit.empty() && std::ranges::count(known.names, unit) > 0) return number * known.factor;
    }
    return std::nullopt;
  }
};

std::string TidyScalar(std::string_view text) {
  std::string tidy = absl::AsciiStrToLower(std::string(text));
  absl::StripAsciiWhitespace(&tidy);
  return tidy;
}

// "1h 30m" is two quantities. Returns none if the text is anything but a series of them.
std::vector<Quantity> SplitQuantities(std::string_view text) {
  std::string tidy = TidyScalar(text);
  std::erase(tidy, '_');
  std::string_view rest = tidy;
  if (rest.starts_with('+')) rest.remove_prefix(1);
  const auto take_until = [&rest](std::size_t end) {
    const std::string_view taken = rest.substr(0, end);
    rest.remove_prefix(taken.size());
    return taken;
  };

  std::vector<Quantity> quantities;
  while (!rest.empty()) {
    double number = 0;
    const auto [stop, error] = std::from_chars(rest.data(), rest.data() + rest.size(), number);
    if (error != std::errc() || !std::isfinite(number)) return {};
    take_until(static_cast<std::size_t>(stop - rest.data()));
    take_until(rest.find_first_not_of(' '));
    quantities.push_back({number, std::string(take_until(rest.find_first_of(" 0123456789")))});
    take_until(rest.find_first_not_of(' '));
  }
  return quantities;
}

std::optional<Quantity> SoleQuantity(std::string_view text) {
  std::vector<Quantity> quantities = SplitQuantities(text);
  if (quantities.size() != 1) return std::nullopt;
  return std::move(quantities.front());
}

}  // namespace

absl::StatusOr<bool> ParseBool(std::string_view text) {
  const std::string word = TidyScalar(text);
  if (word == "true" || word == "yes" || word == "on" || word == "1") return true;
  if (word == "false" || word == "no" || word == "off" || word == "0") return false;
  return absl::InvalidArgumentError("expected true or false");
}

absl::StatusOr<int> ParseInteger(std::string_view text) {
  const std::optional<Quantity> value = SoleQuantity(text);
  if (!value || !value->unit.empty() || !value->IsWhole()) {
    return absl::InvalidArgumentError("expected a whole number, such as 10000");
  }
  if (std::abs(value->number) > std::numeric_limits<int>::max()) {
    return absl::InvalidArgumentError("the number is beyond 2147483647");
  }
  return static_cast<int>(value->number);
}

absl::StatusOr<double> ParseFraction(std::string_view text) {
  const std::optional<Quantity> value = SoleQuantity(text);
  if (value && value->unit.empty()) return value->number;
  if (value && value->unit == "%") return value->number / 100;
  return absl::InvalidArgumentError("expected a fraction, such as 0.1 or 10%");
}

absl::StatusOr<Duration> ParseDuration(std::string_view text) {
  constexpr const char* kExpected =
      "expected a duration such as 250ms, 2s or 1h30m (units: ns, us, ms, s, m, h, d), or -1";
  if (TidyScalar(text) == "off") return kOff;
  const std::vector<Quantity> parts = SplitQuantities(text);
  if (parts.empty()) return absl::InvalidArgumentError(kExpected);
  if (const Quantity& sole = parts.front(); parts.size() == 1) {
    if (sole.number == -1 && (sole.unit.empty() || sole.In(kTimeUnits))) return kOff;
    if (sole.number == 0 && sole.unit.empty()) return Duration::zero();
    if (sole.number > 0 && sole.unit.empty()) {
      return absl::InvalidArgumentError("a duration needs a unit, as in 250ms, 2s or 5m");
    }
  }
  Duration total{};
  for (const Quantity& part : parts) {
    if (part.number < 0) return absl::InvalidArgumentError("the only negative duration is -1");
    const std::optional<double> nanoseconds = part.In(kTimeUnits);
    if (!nanoseconds) return absl::InvalidArgumentError(kExpected);
    if (*nanoseconds > static_cast<double>((kMaxDuration - total).count())) {
      return absl::InvalidArgumentError("the duration is longer than 100 years");
    }
    total = std::min(total + Duration(std::llround(*nanoseconds)), kMaxDuration);
  }
  return total;
}

absl::StatusOr<std::int64_t> ParseSize(std::string_view text) {
  std::optional<double> bytes;
  if (const std::optional<Quantity> value = SoleQuantity(text)) {
    bytes = value->unit.empty() && value->IsWhole() ? value->number : value->In(kSizeUnits);
  }
  if (!bytes || *bytes < 0) {
    return absl::InvalidArgumentError("expected a size such as 4096, 512KiB, 16MiB or 1.5GiB");
  }
  if (*bytes > static_cast<double>(kMaxSize)) {
    return absl::InvalidArgumentError("the size is beyond 8192TiB");
  }
  return std::llround(*bytes);
}

}  // namespace cistern::service
