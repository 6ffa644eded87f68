#ifndef CISTERN_REDIS_DISCOVERY_SENTINEL_DISCOVERY_H_
#define CISTERN_REDIS_DISCOVERY_SENTINEL_DISCOVERY_H_

#include <chrono>
#include <functional>
#include <memory>
#include <vector>

#include "redis/discovery/canvass.h"

namespace cistern::redis {

// Asks the sentinels for the primary, checks a new one's ROLE, and listens to every sentinel for
// news of a failover.
class SentinelDiscovery final : public Canvass {
 public:
  // REQUIRES: the deployment is a Sentinel group.
  SentinelDiscovery(Runtime& runtime, std::shared_ptr<const Profile> profile);

  void Watch(std::function<void()> changed) override;
  Duration interval() const override { return std::chrono::seconds(1); }

 private:
  class Lookout;

  std::vector<Address> Candidates() override;
  Async<absl::StatusOr<ServerView>> Ask(const Address& server) const override;
  const SentinelSettings& settings() const { return *profile()->deployment.sentinel; }

  std::vector<std::shared_ptr<Lookout>> lookouts_;  // One for each sentinel, in their order.
  std::size_t ask_first_ = 0;                       // An index into the sentinels.
};

}  // namespace cistern::redis

#endif  // CISTERN_REDIS_DISCOVERY_SENTINEL_DISCOVERY_H_
