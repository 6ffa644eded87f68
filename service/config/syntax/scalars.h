#ifndef CISTERN_SERVICE_CONFIG_SYNTAX_SCALARS_H_
#define CISTERN_SERVICE_CONFIG_SYNTAX_SCALARS_H_

// Reads single values as people and templates write them. Letter case and surrounding spaces do
// not matter. Errors are InvalidArgument; they say what was expected, and do not quote the text.

#include <chrono>
#include <cstdint>
#include <string_view>

#include "absl/status/statusor.h"
#include "pool/clock.h"

namespace cistern::service {

// Far enough from overflow that a caller may add two of them to the present.
inline constexpr Duration kMaxDuration = std::chrono::days(36'500);
// The largest size that is read exactly.
inline constexpr std::int64_t kMaxSize = std::int64_t{1} << 53;

// true or false, yes or no, on or off, 1 or 0.
absl::StatusOr<bool> ParseBool(std::string_view text);

// "10000", "10_000", or "1e+04" as Helm writes it.
absl::StatusOr<int> ParseInteger(std::string_view text);

// "0.1" or "10%".
absl::StatusOr<double> ParseFraction(std::string_view text);

// "250ms", "1.5 s", "1h30m", "2 days" or "0"; kOff for "-1" or "off".
absl::StatusOr<Duration> ParseDuration(std::string_view text);

// In bytes: "4096", "16MiB" or "16Mi" (powers of 1024), "16MB" or "16M" (powers of 1000).
absl::StatusOr<std::int64_t> ParseSize(std::string_view text);

}  // namespace cistern::service

#endif  // CISTERN_SERVICE_CONFIG_SYNTAX_SCALARS_H_
