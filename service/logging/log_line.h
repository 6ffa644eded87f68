#ifndef CISTERN_SERVICE_LOGGING_LOG_LINE_H_
#define CISTERN_SERVICE_LOGGING_LOG_LINE_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "service/logging/logging.h"
#include "spdlog/common.h"

namespace cistern::service {

// A longer message is cut.
inline constexpr std::size_t kMaxLogMessageBytes = 8192;

struct LogRecord {
  spdlog::log_clock::time_point time;
  spdlog::level::level_enum level = spdlog::level::info;
  std::string_view message;
  std::int64_t repeated = 0;  // If not 0, the record stands for this many that were held back.
};

// The name that ParseLogLevel returns.
std::string_view LogLevelName(spdlog::level::level_enum level);

// One line of valid UTF-8, whose only control character is the newline that ends it.
std::string FormatLogLine(const LogRecord& record, LogFormat format);

}  // namespace cistern::service

#endif  // CISTERN_SERVICE_LOGGING_LOG_LINE_H_
