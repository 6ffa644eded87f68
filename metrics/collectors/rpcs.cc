#include <cstddef>
#include <cstdint>
#include <string>

#include "metrics/collectors/collectors.h"
#include "metrics/refusals.h"
#include "metrics/rpc_stats.h"

namespace cistern::metrics {
namespace {

void CollectPortMemory(const Sources& sources, Families& families) {
  const PortMemory port = sources.data_port();
  families.Gauge("cistern_replica_pending_bytes",
                 "Bytes that all caches and open calls hold of limits.max_pending_bytes.", {},
                 sources.caches.total().used());
  families.Gauge("cistern_open_calls_bytes", "Bytes counted for open streams and large headers.",
                 {}, port.open_calls);
  families.Gauge("cistern_open_calls_max_bytes",
                 "What open streams and large headers may hold of limits.max_pending_bytes.", {},
                 port.max_open_calls);
  families.Gauge("cistern_uploading_bytes", "Estimated bytes of requests that are still arriving.",
                 {}, port.uploads);
  families.Gauge("cistern_uploading_max_bytes", "What requests that are still arriving may hold.",
                 {}, port.max_uploads);
}

}  // namespace

void CollectRpcs(const Sources& sources, Families& families) {
  CollectPortMemory(sources, families);
  sources.rpcs.ForEach([&](const RpcStats::Method& method, const RpcCounters& counters) {
    const Labels labels = {{"grpc_method", method.name},
                           {"grpc_service", method.service},
                           {"grpc_type", std::string(method.type)}};
    const RpcCounters::Totals totals = counters.Sum();
    families.Counter("grpc_server_started_total", "Calls begun.", labels, totals.started);
    for (std::size_t code = 0; code < kGrpcCodeNames.size(); ++code) {
      const std::uint64_t count = totals.handled[code];
      if (count == 0 && code != 0) continue;
      families.Counter("grpc_server_handled_total", "Calls ended, by status code.",
                       With(labels, "grpc_code", kGrpcCodeNames[code]), count);
    }
    families.Histogram("grpc_server_handling_seconds", "Time from a call's arrival to its answer.",
                       labels, totals.handling);
  });
  for (std::size_t i = 0; i < kReasonCount; ++i) {
    const auto reason = static_cast<Reason>(i);
    const std::uint64_t count = RefusedRequests(reason);
    // The usual ones start at zero, so that rate() sees their first rise.
    if (count == 0 && reason != Reason::kUnauthenticated && reason != Reason::kUnknownCache) {
      continue;
    }
    families.Counter("cistern_refused_requests_total",
                     "Requests refused before their client and cache were known.",
                     {{"reason", std::string(Name(reason))}}, count);
  }
}

}  // namespace cistern::metrics
