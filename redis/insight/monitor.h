#ifndef CISTERN_REDIS_INSIGHT_MONITOR_H_
#define CISTERN_REDIS_INSIGHT_MONITOR_H_

#include <cstddef>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "absl/functional/any_invocable.h"
#include "absl/status/status.h"
#include "redis/insight/server_info.h"
#include "redis/routing/router.h"

namespace cistern::redis {

struct NodeReport {
  std::string node;
  bool primary = true;        // As the topology has it.
  bool up = false;            // It took a connection, and is not loading.
  bool cluster_down = false;  // It is up, but answers CLUSTERDOWN.
  std::optional<ServerInfo> info;
  absl::Status error;  // Why there is no `info`.
};

// Asks each node of one cache for INFO: every ten seconds, and every second while it or its cluster
// is down or its connections fail. It does so on a short connection of its own, since a lease would
// keep a pooled one from ever being idle. Thread-safe.
class Monitor : public std::enable_shared_from_this<Monitor> {
 public:
  static std::shared_ptr<Monitor> Start(std::shared_ptr<Router> router,
                                        std::shared_ptr<const Profile> profile);
  Monitor(std::shared_ptr<Router> router, std::shared_ptr<const Profile> profile)
      : router_(std::move(router)), profile_(std::move(profile)) {}

  // The latest of each node in the topology that has been asked. Never waits for Redis.
  std::vector<NodeReport> Reports() const;
  // Whether there are primaries, all are up, and in a cluster every slot is served.
  bool Reachable() const;
  // The slots that have no primary, or one that is down or says that the cluster is.
  // REQUIRES: the cache is a cluster.
  std::size_t UnservedSlots() const;
  // Asks every node now.
  void Survey(absl::AnyInvocable<void(std::vector<NodeReport>)> done);

 private:
  struct Watched {
    std::optional<NodeReport> report;
    TimePoint asked_at{};
    bool asking = false;

    bool serving() const { return report && report->up && !report->cluster_down; }
  };

  void Tick();
  void AskThoseDue();
  void Ask(const std::shared_ptr<Node>& node, Task done);
  void Record(NodeReport report);

  const std::shared_ptr<Router> router_;
  const std::shared_ptr<const Profile> profile_;
  mutable std::mutex mutex_;
  std::map<std::string, Watched> watched_;  // By node. Guarded by mutex_.
};

}  // namespace cistern::redis

#endif  // CISTERN_REDIS_INSIGHT_MONITOR_H_
