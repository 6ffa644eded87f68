#include "service/rpc/transport/library_logs.h"

#include <google/protobuf/stubs/common.h>
#include <grpc/support/log.h>
#include <spdlog/spdlog.h>

#include <string>
#include <string_view>

// Both libraries moved to Abseil's log, which Debian 12 does not have yet.
#if __has_include("absl/log/log_sink.h")
#include "absl/log/globals.h"
#include "absl/log/initialize.h"
#include "absl/log/log_sink.h"
#include "absl/log/log_sink_registry.h"

namespace cistern::service::rpc {

void CaptureLibraryLogs() {
  static struct : absl::LogSink {
    void Send(const absl::LogEntry& entry) override {
      if (entry.log_severity() < absl::LogSeverity::kError) return;
      spdlog::warn("gRPC: {}", std::string(entry.text_message()));
    }
  } sink;
  absl::InitializeLog();
  absl::SetStderrThreshold(absl::LogSeverityAtLeast::kFatal);
  absl::AddLogSink(&sink);
}

}  // namespace cistern::service::rpc
#else
#include <google/protobuf/stubs/logging.h>

namespace cistern::service::rpc {

void CaptureLibraryLogs() {
  gpr_set_log_function([](gpr_log_func_args* entry) { spdlog::warn("gRPC: {}", entry->message); });
  google::protobuf::SetLogHandler(
      [](google::protobuf::LogLevel, const char*, int, const std::string& text) {
        spdlog::warn("Protobuf: {}", text);
      });
}

}  // namespace cistern::service::rpc
#endif
