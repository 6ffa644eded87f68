#ifndef CISTERN_REDIS_DISCOVERY_REPLIES_H_
#define CISTERN_REDIS_DISCOVERY_REPLIES_H_

// Reads what servers say of their topology. Any reply is safe to pass. A failure has a Reason.

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "redis/discovery/discovery.h"
#include "redis/protocol/reply.h"

namespace cistern::redis {

// The reply to CLUSTER SLOTS from `asked_host`, which stands in for an empty endpoint. Nodes with
// no usable address are left out. Shards, replicas and ranges are sorted, and no ranges touch.
absl::StatusOr<Layout> ParseClusterSlots(const Reply& reply, std::string_view asked_host);

struct ClusterHealth {
  bool down = false;
  std::optional<std::int64_t> epoch;
};

// The reply to CLUSTER INFO. What it does not say, as when it is forbidden, keeps its default.
ClusterHealth ParseClusterInfo(const Reply& reply);

// The reply to SENTINEL GET-MASTER-ADDR-BY-NAME `master`.
absl::StatusOr<Address> ParsePrimaryAddress(const Reply& reply, std::string_view master);

// The reply to SENTINEL MASTER: a number that grows with each failover.
std::optional<std::int64_t> ParseConfigEpoch(const Reply& reply);

// The reply to SENTINEL REPLICAS: those that are up and in step with `primary`, sorted.
std::vector<Address> ParseHealthyReplicas(const Reply& reply, const Address& primary);

// Whether `push` is a sentinel's event about the group `master`.
bool IsEventOf(const Reply& push, std::string_view master);

}  // namespace cistern::redis

#endif  // CISTERN_REDIS_DISCOVERY_REPLIES_H_
