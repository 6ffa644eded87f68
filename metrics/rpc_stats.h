#ifndef CISTERN_METRICS_RPC_STATS_H_
#define CISTERN_METRICS_RPC_STATS_H_

#include <array>
#include <atomic>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "pool/clock.h"
#include "pool/histogram.h"

namespace cistern::metrics {

// The `grpc_code` label by status code, in the spelling that common dashboards expect.
inline constexpr auto kGrpcCodeNames = std::to_array<std::string_view>(
    {"OK", "Canceled", "Unknown", "InvalidArgument", "DeadlineExceeded", "NotFound",
     "AlreadyExists", "PermissionDenied", "ResourceExhausted", "FailedPrecondition", "Aborted",
     "OutOfRange", "Unimplemented", "Internal", "Unavailable", "DataLoss", "Unauthenticated"});

// The calls of one method. Lock-free.
struct RpcCounters {
  void CountStart() { started.fetch_add(1, std::memory_order_relaxed); }
  void CountEnd(absl::StatusCode code, Duration elapsed) {
    handled[static_cast<std::size_t>(code)].fetch_add(1, std::memory_order_relaxed);
    handling.Observe(elapsed);
  }

  std::atomic<std::uint64_t> started = 0;
  std::array<std::atomic<std::uint64_t>, kGrpcCodeNames.size()> handled{};
  Histogram handling{kDurationBounds};
};

// The counters of every gRPC method. Thread-safe.
class RpcStats {
 public:
  struct Method {
    std::string service;
    std::string name;
    std::string_view type;  // Static text.

    auto operator<=>(const Method&) const = default;
  };

  // Look a method up once: its counters stay where they are.
  RpcCounters& For(const Method& method) {
    const std::lock_guard lock(mutex_);
    return methods_[method];
  }

  // Calls visit(method, counters).
  template <typename Visit>
  void ForEach(Visit visit) const {
    const std::lock_guard lock(mutex_);
    for (const auto& [method, counters] : methods_) visit(method, counters);
  }

 private:
  mutable std::mutex mutex_;
  std::map<Method, RpcCounters> methods_;
};

}  // namespace cistern::metrics

#endif  // CISTERN_METRICS_RPC_STATS_H_
