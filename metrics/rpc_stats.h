#ifndef CISTERN_METRICS_RPC_STATS_H_
#define CISTERN_METRICS_RPC_STATS_H_

#include <array>
#include <atomic>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "base/per_thread.h"
#include "pool/clock.h"
#include "pool/histogram.h"
#include "pool/mutex.h"

namespace cistern::metrics {

// The `grpc_code` label by status code, in the spelling that common dashboards expect.
inline constexpr auto kGrpcCodeNames = std::to_array<std::string_view>(
    {"OK", "Canceled", "Unknown", "InvalidArgument", "DeadlineExceeded", "NotFound",
     "AlreadyExists", "PermissionDenied", "ResourceExhausted", "FailedPrecondition", "Aborted",
     "OutOfRange", "Unimplemented", "Internal", "Unavailable", "DataLoss", "Unauthenticated"});

// The calls of one method. Lock-free; each thread counts in a part of its own.
class RpcCounters {
 public:
  struct Totals {
    std::uint64_t started = 0;
    std::array<std::uint64_t, kGrpcCodeNames.size()> handled{};
    HistogramSnapshot handling = HistogramSnapshot::Empty(kDurationBounds);
  };

  void CountStart() { parts_.mine().started.fetch_add(1, std::memory_order_relaxed); }
  void CountEnd(absl::StatusCode code, Duration elapsed) {
    Part& part = parts_.mine();
    part.handled[static_cast<std::size_t>(code)].fetch_add(1, std::memory_order_relaxed);
    part.handling.Observe(elapsed);
  }

  Totals Sum() const {
    Totals totals;
    parts_.ForEach([&](const Part& part) {
      totals.started += part.started;
      for (std::size_t i = 0; i < part.handled.size(); ++i) totals.handled[i] += part.handled[i];
      totals.handling += part.handling.Snapshot();
    });
    return totals;
  }

 private:
  struct Part {
    std::atomic<std::uint64_t> started = 0;
    std::array<std::atomic<std::uint64_t>, kGrpcCodeNames.size()> handled{};
    Histogram handling{kDurationBounds};
  };

  LazyPerThread<Part> parts_;
};

// What the callers of a gRPC port hold beside the caches' accounts, in bytes.
struct PortMemory {
  std::size_t open_calls = 0;
  std::size_t max_open_calls = 0;
  std::size_t uploads = 0;
  std::size_t max_uploads = 0;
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
    const MutexLock lock(mutex_);
    return methods_[method];
  }

  // Calls visit(method, counters).
  template <typename Visit>
  void ForEach(Visit visit) const {
    const MutexLock lock(mutex_);
    for (const auto& [method, counters] : methods_) visit(method, counters);
  }

 private:
  mutable Mutex mutex_;
  std::map<Method, RpcCounters> methods_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace cistern::metrics

#endif  // CISTERN_METRICS_RPC_STATS_H_
