#include "cache/operations/ttl.h"

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <random>

#include "base/errors.h"

namespace cistern::cache {

absl::StatusOr<std::int64_t> ToMilliseconds(const google::protobuf::Duration& ttl,
                                            std::string_view field) {
  constexpr std::int64_t kMostSeconds = 315'576'000'000;  // Protobuf's limit: 10,000 years.
  if (ttl.seconds() < 0 || ttl.nanos() < 0 || (ttl.seconds() == 0 && ttl.nanos() == 0)) {
    return MakeError(Reason::kInvalidRequest, fmt::format("{} must be positive", field));
  }
  if (ttl.seconds() > kMostSeconds || ttl.nanos() > 999'999'999) {
    return MakeError(Reason::kInvalidRequest,
                     fmt::format("{} is out of range: a duration is at most 10,000 years, with "
                                 "nanos below one second",
                                 field));
  }
  return ttl.seconds() * 1000 + (ttl.nanos() + 999'999) / 1'000'000;
}

std::int64_t Jitter(std::int64_t milliseconds, const Settings& settings) {
  if (settings.ttl_jitter == 0) return milliseconds;
  thread_local std::minstd_rand random(std::random_device{}());
  const double share = std::uniform_real_distribution(0.0, settings.ttl_jitter)(random);
  const auto cut = static_cast<std::int64_t>(share * static_cast<double>(milliseconds));
  return std::max<std::int64_t>(1, milliseconds - cut);
}

std::optional<std::int64_t> DefaultMilliseconds(const Settings& settings) {
  if (settings.default_ttl <= Duration::zero()) return std::nullopt;
  return Jitter(std::chrono::ceil<std::chrono::milliseconds>(settings.default_ttl).count(),
                settings);
}

}  // namespace cistern::cache
