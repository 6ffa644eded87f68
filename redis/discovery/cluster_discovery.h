#ifndef CISTERN_REDIS_DISCOVERY_CLUSTER_DISCOVERY_H_
#define CISTERN_REDIS_DISCOVERY_CLUSTER_DISCOVERY_H_

#include <chrono>
#include <memory>
#include <random>
#include <utility>
#include <vector>

#include "redis/discovery/canvass.h"

namespace cistern::redis {

// Reads the slot map from the nodes that it knows, and failing those from the seeds, whose names
// are resolved anew each time.
class ClusterDiscovery final : public Canvass {
 public:
  // REQUIRES: the deployment is a cluster.
  ClusterDiscovery(Runtime& runtime, std::shared_ptr<const Profile> profile)
      : Canvass(runtime, std::move(profile), "cluster node") {}

  Duration interval() const override { return std::chrono::seconds(5); }

 private:
  std::vector<Address> Candidates() override;
  Async<absl::StatusOr<ServerView>> Ask(const Address& server) const override;

  std::minstd_rand random_{std::random_device()()};
};

}  // namespace cistern::redis

#endif  // CISTERN_REDIS_DISCOVERY_CLUSTER_DISCOVERY_H_
