#ifndef CISTERN_SERVICE_LOGGING_LOGGING_H_
#define CISTERN_SERVICE_LOGGING_LOGGING_H_

// The process's log. Code anywhere calls spdlog::info, warn or error, with no need to escape a
// caller's text or to hold back a message that repeats.

#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace cistern::service {

enum class LogFormat { kText, kJson };

// "trace", "debug", "info", "warn", "error" or "off", for one of those in any letter case or for
// "warning". Otherwise InvalidArgument, which lists them.
absl::StatusOr<std::string> ParseLogLevel(std::string_view name);

// Sends spdlog's default logger to stderr. Make the first call before starting threads; later ones
// (a reload) may come from any thread. `level` is one that ParseLogLevel accepts.
void InitLogging(std::string_view level, LogFormat format);

// Returns the level that was in force. Thread-safe.
absl::StatusOr<std::string> SetLogLevel(std::string_view name);

// Writes a warning at once, whatever the level and however often it repeats. Thread-safe.
void LogForAudit(std::string_view message);

// A warning or error that repeats is written once and then counted. Call this about once a second
// to write the counts that are due, and with kAll before exiting. Thread-safe.
enum class Repeats { kDue, kAll };
void FlushLogRepeats(Repeats which = Repeats::kDue);

}  // namespace cistern::service

#endif  // CISTERN_SERVICE_LOGGING_LOGGING_H_
