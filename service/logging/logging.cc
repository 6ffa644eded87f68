#include "service/logging/logging.h"

#include <cstdio>
#include <memory>
#include <string>

#include "absl/base/thread_annotations.h"
#include "absl/status/status.h"
#include "absl/strings/ascii.h"
#include "pool/mutex.h"
#include "service/logging/log_line.h"
#include "service/logging/repeat_filter.h"
#include "spdlog/sinks/sink.h"
#include "spdlog/spdlog.h"

namespace cistern::service {
namespace {

class StderrSink final : public spdlog::sinks::sink {
 public:
  void set_format(LogFormat format) {
    const MutexLock lock(mutex_);
    format_ = format;
  }

  void FlushRepeats(Repeats which) {
    const MutexLock lock(mutex_);
    filter_.Flush(spdlog::log_clock::now(), which);
  }

  void WriteUnfiltered(std::string_view message) {
    const MutexLock lock(mutex_);
    Write({.time = spdlog::log_clock::now(), .level = spdlog::level::warn, .message = message});
  }

  void log(const spdlog::details::log_msg& message) override {
    const MutexLock lock(mutex_);
    filter_.Add({.time = message.time,
                 .level = message.level,
                 .message = {message.payload.data(), message.payload.size()}});
  }

  // stderr has no buffer, and FormatLogLine() decides how a line looks.
  void flush() override {}
  void set_pattern(const std::string& /*pattern*/) override {}
  void set_formatter(std::unique_ptr<spdlog::formatter> /*formatter*/) override {}

 private:
  void Write(const LogRecord& record) const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    std::fputs(FormatLogLine(record, format_).c_str(), stderr);
  }

  Mutex mutex_;
  LogFormat format_ ABSL_GUARDED_BY(mutex_) = LogFormat::kText;
  RepeatFilter filter_ ABSL_GUARDED_BY(mutex_){[this](const LogRecord& record) {
    mutex_.AssumeHeld();
    Write(record);
  }};
};

// Installed once, since spdlog's default logger cannot be replaced while other threads log.
StderrSink& InstalledSink() {
  static const std::shared_ptr<StderrSink> installed = [] {
    auto sink = std::make_shared<StderrSink>();
    spdlog::set_default_logger(std::make_shared<spdlog::logger>("cistern", sink));
    return sink;
  }();
  return *installed;
}

absl::StatusOr<spdlog::level::level_enum> FindLogLevel(std::string_view name) {
  namespace level = spdlog::level;
  const std::string lower = absl::AsciiStrToLower(std::string(name));
  if (lower == "warning") return level::warn;
  for (const auto known :
       {level::trace, level::debug, level::info, level::warn, level::err, level::off}) {
    if (lower == LogLevelName(known)) return known;
  }
  return absl::InvalidArgumentError("the log level must be trace, debug, info, warn, error or off");
}

}  // namespace

absl::StatusOr<std::string> ParseLogLevel(std::string_view name) {
  const auto level = FindLogLevel(name);
  if (!level.ok()) return level.status();
  return std::string(LogLevelName(*level));
}

void InitLogging(std::string_view level, LogFormat format) {
  InstalledSink().set_format(format);
  spdlog::set_level(FindLogLevel(level).value());
}

absl::StatusOr<std::string> SetLogLevel(std::string_view name) {
  const auto level = FindLogLevel(name);
  if (!level.ok()) return level.status();
  const std::string_view previous = LogLevelName(spdlog::get_level());
  spdlog::set_level(*level);
  return std::string(previous);
}

void LogForAudit(std::string_view message) { InstalledSink().WriteUnfiltered(message); }

void FlushLogRepeats(Repeats which) { InstalledSink().FlushRepeats(which); }

}  // namespace cistern::service
