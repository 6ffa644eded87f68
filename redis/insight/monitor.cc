#include "redis/insight/monitor.h"

#include <algorithm>
#include <set>
#include <utility>

#include "base/errors.h"
#include "base/join.h"
#include "redis/discovery/replies.h"
#include "redis/protocol/server_error.h"

namespace cistern::redis {
namespace {

constexpr Duration kMonitorTick = std::chrono::seconds(1);
constexpr Duration kBetweenPolls = std::chrono::seconds(10);

void ReadInfo(const absl::StatusOr<std::vector<Reply>>& replies, NodeReport& report) {
  if (!replies.ok()) {
    report.error = AsUnreachable(replies.status(), "to INFO");
    return;
  }
  report.cluster_down = replies->size() > 1 && ParseClusterInfo(replies->back()).down;
  if (const Reply& reply = replies->front(); reply.is_error()) {
    report.error = Annotate(FromServerError(reply.text), "these figures need the INFO command");
    report.up = ReasonOf(report.error) == Reason::kRedisError;
  } else {
    report.info = ServerInfo::Parse(reply.text);
    report.up = !report.info->loading;
  }
}

}  // namespace

std::shared_ptr<Monitor> Monitor::Start(std::shared_ptr<Router> router,
                                        std::shared_ptr<const Profile> profile) {
  auto monitor = std::make_shared<Monitor>(router, std::move(profile));
  router->Observe([weak = std::weak_ptr(monitor)](const auto& /*topology*/) {
    const auto self = weak.lock();
    if (self) self->AskThoseDue();
    return self != nullptr;
  });
  router->runtime().main_loop().PostAfter(kMonitorTick, std::weak_ptr(monitor), &Monitor::Tick);
  return monitor;
}

void Monitor::Tick() {
  if (router_->runtime().closed()) return;
  AskThoseDue();
  router_->runtime().main_loop().PostAfter(kMonitorTick, weak_from_this(), &Monitor::Tick);
}

void Monitor::AskThoseDue() {
  const std::vector<std::shared_ptr<Node>> nodes = router_->Current()->Nodes();
  const TimePoint now = Now();
  std::set<std::string_view> present;
  std::vector<std::shared_ptr<Node>> due;
  std::unique_lock lock(mutex_);
  for (const auto& node : nodes) {
    present.insert(node->endpoint().node);
    Watched& watched = watched_[node->endpoint().node];
    if (watched.asking) continue;
    const bool suspect = node->endpoint().suspect.exchange(false);
    if (suspect || !watched.serving() || now - watched.asked_at >= kBetweenPolls) {
      watched.asking = true;
      watched.asked_at = now;
      due.push_back(node);
    }
  }
  std::erase_if(watched_, [&](const auto& entry) { return !present.contains(entry.first); });
  lock.unlock();
  for (const auto& node : due) Ask(node, [] {});
}

void Monitor::Ask(const std::shared_ptr<Node>& node, Task done) {
  auto finish = [weak = weak_from_this(), done = std::move(done)](NodeReport report) mutable {
    if (const auto self = weak.lock()) self->Record(std::move(report));
    done();
  };
  std::vector<Words> commands = {{"INFO"}};
  if (router_->is_cluster()) commands.push_back({"CLUSTER", "INFO"});
  profile_->connector->Connect(
      CheckupRequest(node->endpoint(), "info"),
      Identify(node->key(Lane::kShared).endpoint,
               [commands = std::move(commands), report = NodeReport{.node = node->endpoint().node},
                finish = std::move(finish)](auto connection) mutable {
                 if (!connection.ok()) {
                   report.error = connection.status();
                   return finish(std::move(report));
                 }
                 (*connection)
                     ->Call(commands, [connection = *connection, report = std::move(report),
                                       finish = std::move(finish)](const auto& replies) mutable {
                       connection->Close(NoLongerNeeded());
                       ReadInfo(replies, report);
                       finish(std::move(report));
                     });
               }));
}

void Monitor::Record(NodeReport report) {
  const std::lock_guard lock(mutex_);
  Watched& watched = watched_[report.node];
  watched.asking = false;
  watched.report = std::move(report);
}

std::vector<NodeReport> Monitor::Reports() const {
  const Router::TopologyPtr topology = router_->Current();
  std::vector<NodeReport> reports;
  const auto add = [&](const Node& node, bool primary) {
    const auto found = watched_.find(node.endpoint().node);
    if (found == watched_.end() || !found->second.report) return;
    reports.emplace_back(*found->second.report).primary = primary;
  };
  const std::lock_guard lock(mutex_);
  for (const Topology::Shard& shard : topology->shards) {
    add(*shard.primary, true);
    for (const auto& replica : shard.replicas) add(*replica, false);
  }
  return reports;
}

bool Monitor::Reachable() const {
  const Router::TopologyPtr topology = router_->Current();
  if (topology->shards.empty() ||
      std::ranges::count(topology->shard_of_slot, Topology::kUnserved) > 0) {
    return false;
  }
  const std::lock_guard lock(mutex_);
  return std::ranges::all_of(topology->shards, [&](const Topology::Shard& shard) {
    const auto found = watched_.find(shard.primary->endpoint().node);
    return found != watched_.end() && found->second.serving();
  });
}

std::size_t Monitor::UnservedSlots() const {
  const Router::TopologyPtr topology = router_->Current();
  if (topology->shards.empty()) return kSlotCount;
  std::vector<bool> failing;  // By shard. A primary that has yet to be asked is not.
  std::unique_lock lock(mutex_);
  for (const Topology::Shard& shard : topology->shards) {
    const auto found = watched_.find(shard.primary->endpoint().node);
    failing.push_back(found != watched_.end() && found->second.report && !found->second.serving());
  }
  lock.unlock();
  return std::ranges::count_if(topology->shard_of_slot, [&](std::size_t shard) {
    return shard == Topology::kUnserved || failing[shard];
  });
}

void Monitor::Survey(absl::AnyInvocable<void(std::vector<NodeReport>)> done) {
  router_->Await([self = shared_from_this(), done = std::move(done)](const auto& topology) mutable {
    const auto all = Join<std::shared_ptr<Monitor>>(
        self, [done = std::move(done)](const auto& monitor) mutable { done(monitor->Reports()); });
    for (const auto& node : topology->Nodes()) self->Ask(node, [all] {});
  });
}

}  // namespace cistern::redis
