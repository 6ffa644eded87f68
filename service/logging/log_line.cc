#include "service/logging/log_line.h"

#include <array>
#include <bit>
#include <iterator>
#include <optional>

#include "absl/time/time.h"
#include "spdlog/fmt/fmt.h"

namespace cistern::service {
namespace {

struct CodePoint {
  std::uint32_t value;
  std::size_t length;
};

// The character that starts `text`, if it is well-formed UTF-8.
std::optional<CodePoint> DecodeUtf8(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text.front());
  const auto length = static_cast<std::size_t>(std::countl_one(lead));
  if (length == 0) return CodePoint{lead, 1};
  if (length == 1 || length > 4 || length > text.size()) return std::nullopt;
  std::uint32_t value = lead & (0x7FU >> length);
  for (const char c : text.substr(1, length - 1)) {
    const auto byte = static_cast<unsigned char>(c);
    if (std::countl_one(byte) != 1) return std::nullopt;
    value = (value << 6) | (byte & 0x3FU);
  }
  constexpr std::array<std::uint32_t, 5> kSmallestOfLength = {0, 0, 0x80, 0x800, 0x10000};
  const bool surrogate = value >= 0xD800 && value <= 0xDFFF;
  if (value < kSmallestOfLength[length] || value > 0x10FFFF || surrogate) return std::nullopt;
  return CodePoint{value, length};
}

// C0 and C1 controls, Unicode's line breaks, and the marks that reorder the text around them.
bool SteersDisplay(std::uint32_t c) {
  return c < 0x20 || (c >= 0x7F && c <= 0x9F) || c == 0x061C || c == 0x200E || c == 0x200F ||
         (c >= 0x2028 && c <= 0x202E) || (c >= 0x2066 && c <= 0x2069);
}

std::string EscapeMessage(std::string_view text, LogFormat format) {
  const bool json = format == LogFormat::kJson;
  std::string escaped;
  const auto out = std::back_inserter(escaped);
  while (!text.empty()) {
    const std::optional<CodePoint> c = DecodeUtf8(text);
    if (!c) {
      // JSON has no escape for a byte, so there the backslash is itself text.
      fmt::format_to(out, "{}x{:02x}", json ? "\\\\" : "\\", static_cast<unsigned char>(text[0]));
    } else if (c->value == '\n') {
      escaped += "\\n";
    } else if (SteersDisplay(c->value)) {
      fmt::format_to(out, "\\u{:04x}", c->value);
    } else {
      if (json && (c->value == '"' || c->value == '\\')) escaped += '\\';
      escaped += text.substr(0, c->length);
    }
    text.remove_prefix(c ? c->length : 1);
  }
  return escaped;
}

}  // namespace

std::string_view LogLevelName(spdlog::level::level_enum level) {
  constexpr std::array<std::string_view, spdlog::level::n_levels> kNames = {
      "trace", "debug", "info", "warn", "error", "error", "off"};
  return kNames.at(level);
}

std::string FormatLogLine(const LogRecord& record, LogFormat format) {
  const std::string time =
      absl::FormatTime("%Y-%m-%dT%H:%M:%E3SZ", absl::FromChrono(record.time), absl::UTCTimeZone());
  const std::string_view level = LogLevelName(record.level);
  std::string message = EscapeMessage(record.message.substr(0, kMaxLogMessageBytes), format);
  if (record.message.size() > kMaxLogMessageBytes) message += "...";

  if (format == LogFormat::kJson) {
    return fmt::format(R"({{"time":"{}","level":"{}","message":"{}"{}}}{})", time, level, message,
                       record.repeated > 0 ? fmt::format(R"(,"repeated":{})", record.repeated) : "",
                       '\n');
  }
  if (record.repeated > 0) {
    message +=
        fmt::format(" (repeated {} time{})", record.repeated, record.repeated > 1 ? "s" : "");
  }
  return fmt::format("{} {:<5} {}\n", time, level, message);
}

}  // namespace cistern::service
