#include <cstddef>
#include <string>

#include "metrics/collectors/collectors.h"
#include "pool/stats.h"
#include "redis/pooling/endpoint.h"

namespace cistern::metrics {
namespace {

void AddOccupancy(const Labels& labels, const pool::KeyStats& stats, Families& families) {
  families.Gauge("cistern_pool_active_connections", "Connections that are leased.", labels,
                 stats.active);
  families.Gauge("cistern_pool_idle_connections", "Connections that are open and not leased.",
                 labels, stats.idle);
  families.Gauge("cistern_pool_max_connections", "max_total_per_key, or -1 for no limit.", labels,
                 stats.max);
  families.Gauge("cistern_pool_waiters", "Borrowers that are waiting for a connection.", labels,
                 stats.waiters);
  families.Gauge("cistern_pool_oldest_lease_seconds", "Age of the oldest lease.", labels,
                 ToSeconds(stats.oldest_lease_age));
}

void AddTurnover(const Labels& labels, const pool::KeyStats& stats, Families& families) {
  families.Counter("cistern_pool_borrowed_total", "Leases given.", labels, stats.borrowed_count);
  families.Counter("cistern_pool_returned_total", "Leases returned.", labels, stats.returned_count);
  families.Counter("cistern_pool_created_total", "Connections made.", labels, stats.created_count);
  for (std::size_t i = 0; i < pool::kDestroyReasonNames.size(); ++i) {
    families.Counter("cistern_pool_destroyed_total", "Connections closed.",
                     With(labels, "reason", pool::kDestroyReasonNames[i]),
                     stats.destroyed_by_reason[i]);
  }
  const auto add_failures = [&](std::string_view reason, std::int64_t count) {
    families.Counter("cistern_pool_borrow_failures_total", "Borrows that got no connection.",
                     With(labels, "reason", reason), count);
  };
  for (std::size_t i = 0; i < pool::kFailureNames.size(); ++i) {
    add_failures(pool::kFailureNames[i], stats.failures_by_reason[i]);
  }
  add_failures("connect", stats.factory_failures);
}

void AddTimes(const Labels& labels, const pool::KeyStats& stats, Families& families) {
  families.Histogram("cistern_pool_borrow_wait_seconds",
                     "Time from asking for a lease to having it.", labels,
                     stats.borrow_wait_seconds);
  families.Histogram("cistern_pool_lease_seconds", "Time for which a connection was leased.",
                     labels, stats.lease_seconds);
  families.Histogram("cistern_pool_connect_seconds", "Time to connect, with the handshake.", labels,
                     stats.connect_seconds);
}

void AddPipelines(const Labels& labels, const redis::Endpoint& endpoint, Families& families) {
  families.Gauge("cistern_pipeline_pending_commands", "Commands that are queued or unanswered.",
                 labels, endpoint.PendingCommands());
  families.Histogram("cistern_pipeline_commands", "Commands in one write to Redis.", labels,
                     endpoint.link->Sum(&redis::Link::Figures::commands_per_write));
  families.Histogram("cistern_redis_roundtrip_seconds",
                     "Time from writing commands to reading their last reply.", labels,
                     endpoint.link->Sum(&redis::Link::Figures::roundtrip));
}

}  // namespace

void CollectPools(const Sources& sources, Families& families) {
  for (const auto& [key, stats] : sources.caches.PoolStats()) {
    const Labels node = {{"cache", key.endpoint->profile->cache}, {"node", key.endpoint->node}};
    const Labels labels = With(node, "lane", Name(key.lane));
    AddOccupancy(labels, stats, families);
    AddTurnover(labels, stats, families);
    AddTimes(labels, stats, families);
    if (key.lane == redis::Lane::kShared) AddPipelines(node, *key.endpoint, families);
  }
}

}  // namespace cistern::metrics
