#ifndef CISTERN_REDIS_POOLING_NODE_HEALTH_H_
#define CISTERN_REDIS_POOLING_NODE_HEALTH_H_

#include <atomic>
#include <memory>
#include <utility>

#include "absl/status/status.h"
#include "pool/mutex.h"
#include "redis/pooling/endpoint.h"
#include "redis/runtime.h"

namespace cistern::redis {

// Remembers that a node has failed, and probes it from outside the pool until it serves again, so
// that no caller has to find that out. Thread-safe.
class NodeHealth : public std::enable_shared_from_this<NodeHealth> {
 public:
  struct Silence {
    absl::Status cause;      // OK unless the node's last connect or command timed out.
    bool confirmed = false;  // A probe has timed out too, so it is not just one connection.
  };

  NodeHealth(Runtime& runtime, std::shared_ptr<const Endpoint> endpoint)
      : runtime_(runtime), endpoint_(std::move(endpoint)) {}

  // The node has failed a command.
  void Report(const absl::Status& cause);
  // The node may be failing, as when a call ends while it waits for a connection. Counts as a
  // failure only if a probe can start at once.
  void Doubt();
  // Ends the probing for good.
  void Stop() { stopped_ = true; }

  // False from a failure until a probe succeeds. Takes no lock.
  bool sound() const { return sound_; }
  Silence silence() const;

 private:
  void ScheduleProbe() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Probe();
  void OnProbed(const absl::Status& outcome);

  Runtime& runtime_;
  const std::shared_ptr<const Endpoint> endpoint_;
  std::atomic<bool> stopped_ = false;

  mutable Mutex mutex_;
  // Written under mutex_. While it is false, exactly one probe is due or under way.
  std::atomic<bool> sound_ = true;
  Silence silence_ ABSL_GUARDED_BY(mutex_);
  TimePoint next_probe_ ABSL_GUARDED_BY(mutex_){};  // No probe starts sooner.
};

}  // namespace cistern::redis

#endif  // CISTERN_REDIS_POOLING_NODE_HEALTH_H_
