#include "service/logging/logging.h"

#include <atomic>
#include <cstdio>
#include <memory>
#include <mutex>

#include "absl/status/status.h"
#include "absl/strings/ascii.h"
#include "service/logging/log_line.h"
#include "service/logging/repeat_filter.h"
#include "spdlog/sinks/base_sink.h"
#include "spdlog/spdlog.h"

namespace cistern::service {
namespace {

class StderrSink final : public spdlog::sinks::base_sink<std::mutex> {
 public:
  void set_format(LogFormat format) { format_ = format; }

  void FlushRepeats(Repeats which) {
    const std::lock_guard lock(mutex_);
    filter_.Flush(spdlog::log_clock::now(), which);
  }

  void WriteUnfiltered(std::string_view message) {
    const std::lock_guard lock(mutex_);
    Write({.time = spdlog::log_clock::now(), .level = spdlog::level::warn, .message = message});
  }

 private:
  void Write(const LogRecord& record) const {
    std::fputs(FormatLogLine(record, format_).c_str(), stderr);
  }

  void sink_it_(const spdlog::details::log_msg& message) override {
    filter_.Add({.time = message.time,
                 .level = message.level,
                 .message = {message.payload.data(), message.payload.size()}});
  }

  void flush_() override {}  // stderr has no buffer.

  std::atomic<LogFormat> format_ = LogFormat::kText;
  RepeatFilter filter_{[this](const LogRecord& record) { Write(record); }};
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
