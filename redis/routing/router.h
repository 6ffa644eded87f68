#ifndef CISTERN_REDIS_ROUTING_ROUTER_H_
#define CISTERN_REDIS_ROUTING_ROUTER_H_

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <variant>
#include <vector>

#include "absl/functional/any_invocable.h"
#include "base/published.h"
#include "pool/mutex.h"
#include "redis/discovery/discovery.h"
#include "redis/routing/topology.h"

namespace cistern::redis {

template <typename T>
class Inbox;

// Keeps one cache's topology current, and owns its nodes. The cache and its calls share it.
// Thread-safe.
class Router : public std::enable_shared_from_this<Router> {
 public:
  using TopologyPtr = std::shared_ptr<const Topology>;
  // Returns false when it wants no more.
  using Observer = std::function<bool(const TopologyPtr&)>;

  static std::shared_ptr<Router> Start(Runtime& runtime, std::shared_ptr<const Profile> profile);
  Router(Runtime& runtime, std::shared_ptr<const Profile> profile);
  ~Router();

  // Never null.
  TopologyPtr Current() const { return topology_.Get(); }
  // Gives the topology once the first discovery has ended: it then has shards, or an error.
  void Await(absl::AnyInvocable<void(TopologyPtr)> done);
  // Tells `observer`, on the main loop, of the present topology and of each later one.
  void Observe(Observer observer);

  // Asks for a discovery soon. Cheap, and merged with other requests.
  void Refresh();
  // Whether the topology may have changed before `time` without a discovery having looked.
  bool UncheckedSince(TimePoint time) const { return wake_discovery_ && checked_at_.load() < time; }
  // Why the last discovery failed, if it did. A topology that was known stands all the same.
  absl::Status DiscoveryStatus() const { return *discovery_status_.Get(); }
  // The node that a redirect names. One that the topology lacks is kept while redirects name it.
  // Null if it is unknown and `may_add` is false, or there are too many such nodes.
  std::shared_ptr<Node> NodeAt(const Address& address, bool may_add);
  // Those of the topology, and those that only redirects have named.
  std::vector<std::shared_ptr<Node>> Nodes() const;

  Runtime& runtime() const { return runtime_; }
  const Profile& profile() const { return *profile_; }
  bool is_cluster() const { return profile_->deployment.cluster.has_value(); }

 private:
  struct Known {
    std::shared_ptr<Node> node;
    TimePoint redirected_at{};
  };

  using Awaiting = std::vector<absl::AnyInvocable<void(TopologyPtr)>>;

  static Async<void> KeepCurrent(Loop& loop, std::weak_ptr<Router> weak,
                                 std::unique_ptr<Discovery> discovery,
                                 Inbox<std::monostate> wake_ups);
  void OnDiscovered(const absl::StatusOr<Layout>& layout, TimePoint began);
  Awaiting TakeAwaiting();
  void Adopt(const Layout& layout);
  void Publish(const TopologyPtr& topology);
  void DropNodesThatLeft();
  std::shared_ptr<Node> FindOrAdd(const Address& address);
  // Null if the node is unknown.
  std::shared_ptr<Node> NoteRedirectTo(const Address& address)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  Runtime& runtime_;
  const std::shared_ptr<const Profile> profile_;
  std::function<void()> wake_discovery_;  // Null for one fixed address. Constant after Start().
  Published<Topology> topology_;
  Published<absl::Status> discovery_status_{std::make_shared<const absl::Status>()};
  std::atomic<bool> refresh_wanted_ = false;
  std::atomic<TimePoint> checked_at_{};  // When the last discovery to end had begun.

  // These belong to the main loop.
  Layout layout_;
  std::vector<Observer> observers_;

  mutable Mutex mutex_;
  std::map<Address, Known> nodes_ ABSL_GUARDED_BY(mutex_);
  bool settled_ ABSL_GUARDED_BY(mutex_) = false;  // The first discovery has ended.
  Awaiting awaiting_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace cistern::redis

#endif  // CISTERN_REDIS_ROUTING_ROUTER_H_
