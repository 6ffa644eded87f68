#include "redis/routing/dispatch.h"

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <atomic>
#include <ranges>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "base/errors.h"
#include "redis/routing/fan_out.h"
#include "redis/routing/ordering.h"
#include "redis/routing/scan_cursor.h"
#include "redis/routing/verdict.h"

namespace cistern::redis {
namespace {

constexpr int kPromptTries = 3;  // Redirects that are followed with no pause.
constexpr Duration kFirstPause = std::chrono::milliseconds(2);
constexpr Duration kLongestRetryPause = std::chrono::milliseconds(100);
constexpr Duration kRetryWindowWithoutTimeout = std::chrono::seconds(2);
constexpr Duration kRecentTopology = std::chrono::milliseconds(400);
constexpr Duration kLongestTopologyWait = std::chrono::milliseconds(500);
// Left before the deadline, so that the caller reads the cause and not a bare DEADLINE_EXCEEDED.
constexpr Duration kTimeToAnswer = std::chrono::milliseconds(25);

// One batch on its way. Its steps follow one another, each on whichever thread ended the last.
class Dispatcher : public std::enable_shared_from_this<Dispatcher> {
 public:
  Dispatcher(std::shared_ptr<Router> router, std::shared_ptr<CommandBatch> batch, Task done)
      : router_(std::move(router)), batch_(std::move(batch)), done_(std::move(done)) {}

  void Begin(Router::TopologyPtr topology) {
    topology_ = std::move(topology);
    if (topology_->shards.empty() && !AimAtBusySeed()) {
      for (Command& command : commands()) command.status = topology_->error;
      return done_();
    }
    may_use_replicas_ = router_->profile().deployment.read_from == ReadFrom::kPreferReplica &&
                        !batch_->primary_only && !batch_->block &&
                        std::ranges::all_of(commands(), [](const Command& command) {
                          return command.nature == Nature::kRead;
                        });
    routes_.resize(own_count_);
    if (router_->is_cluster() && !batch_->node) {
      PlanForCluster();
    } else if (router_->profile().deployment.sentinel) {
      FormWaves(PlanWavesAfterReads(*batch_));
    } else {
      attempt_.resize(own_count_);
      for (std::uint32_t i = 0; i < own_count_; ++i) attempt_[i] = i;
    }
    attempt_.empty() ? NextWave() : Send();
  }

 private:
  struct Route {
    Node* node = nullptr;  // Kept alive by topology_ or held_.
    Slot slot = 0;
    bool anywhere = false;     // Any primary of the cluster will do.
    bool chosen = false;       // `node` comes from a redirect, or is one of every replica.
    bool withheld = false;     // It failed for what was known of `node`, and so tells nothing new.
    bool one_replica = false;  // A copy for the replica `node`, which no other can stand in for.
  };
  struct Part {
    Node* node;
    Exchange::Indices indices;
  };

  std::vector<Command>& commands() { return batch_->commands; }

  // A script that keeps a cluster from being discovered is on its seed, and can be killed there.
  bool AimAtBusySeed() {
    if (!batch_->remedy || !commands().front().spread.fans_out()) return false;
    batch_->node = router_->NodeAt(router_->profile().deployment.cluster->seeds.front(), true);
    return batch_->node != nullptr;
  }

  // Refusals are routine in a cluster, so commands that must keep their order never fly together.
  void PlanForCluster() {
    absl::InlinedVector<Slot, 128> slots(own_count_);
    for (std::uint32_t i = 0; i < own_count_; ++i) {
      Command& command = commands()[i];
      routes_[i].slot = slots[i] = SlotFor(command);
      routes_[i].anywhere =
          command.key_count == 0 && command.spread.reach == Spread::Reach::kAnyPrimary;
      has_scans_ |= command.spread.reach == Spread::Reach::kEachPrimaryInTurn;
    }
    FormWaves(PlanWaves(*batch_, slots));
  }

  void FormWaves(const std::vector<std::uint32_t>& wave_of) {
    waves_.resize(wave_of.empty() ? 1 : *std::ranges::max_element(wave_of) + 1);
    waves_.front().reserve(own_count_);
    for (std::uint32_t i = 0; i < own_count_; ++i) {
      if (!commands()[i].status.ok()) continue;
      Exchange::Indices& wave = waves_[wave_of.empty() ? 0 : wave_of[i]];
      wave.push_back(i);
      if (commands()[i].spread.fans_out()) FanOut(i, wave);
    }
    std::ranges::reverse(waves_);
  }

  Slot SlotFor(Command& command) {
    const Args keys = batch_->KeysOf(command);
    if (keys.empty()) return command.spread.slot;
    const Slot slot = SlotOf(keys.front());
    for (const std::string_view key : keys.subspan(1)) {
      if (SlotOf(key) == slot) continue;
      command.status = MakeError(
          Reason::kInvalidRequest,
          fmt::format(
              "cache {}: the keys '{}' and '{}' are in different cluster slots; give keys "
              "that are used together one hash tag, as in {{user:1}}:name and {{user:1}}:cart",
              router_->profile().cache, Printable(keys.front()), Printable(key)));
      break;
    }
    return slot;
  }

  // The original goes to the first shard.
  void FanOut(std::uint32_t original, Exchange::Indices& wave) {
    const auto copy = [&](const Route& route) {
      wave.push_back(commands().size());
      commands().push_back(commands()[original]);
      routes_.push_back(route);
      copy_of_.push_back(original);
    };
    routes_[original].slot = topology_->shards.front().first_slot;
    for (const Topology::Shard& shard : topology_->shards) {
      if (&shard != &topology_->shards.front()) copy({.slot = shard.first_slot});
      if (commands()[original].spread.reach != Spread::Reach::kEveryNode) continue;
      for (const Address& address : shard.replica_addresses) {
        copy({.node = Hold(router_->NodeAt(address, /*may_add=*/true)),
              .chosen = true,
              .one_replica = true});
      }
    }
  }

  Node* Hold(std::shared_ptr<Node> node) {
    if (std::ranges::find(held_, node) == held_.end()) held_.push_back(node);
    return node.get();
  }

  Node* NodeFor(const Route& route) const {
    if (batch_->node) return batch_->node.get();
    if (route.chosen) return route.node;
    if (route.anywhere) return topology_->AnyShard().primary.get();
    const Topology::Shard* shard = topology_->ShardOf(route.slot);
    if (shard == nullptr) return nullptr;
    if (may_use_replicas_) {
      const std::size_t count = shard->replicas.size();
      for (std::size_t i = 0; i < count; ++i) {
        Node* replica = shard->replicas[(i + spread_) % count].get();
        if (!replica->avoided(start_)) return replica;
      }
    }
    return shard->primary.get();
  }

  void NextWave() {
    while (!waves_.empty()) {
      attempt_ = std::move(waves_.back());
      waves_.pop_back();
      tries_ = 0;
      if (!attempt_.empty()) return Send();
    }
    if (!copy_of_.empty()) MergeCopies();
    if (has_scans_) AdvanceScans();
    batch_->call->NoteRedisTime(start_);
    std::exchange(done_, nullptr)();
  }

  void MergeCopies() {
    for (std::size_t i = 0; i < copy_of_.size();) {
      const std::uint32_t original = copy_of_[i];
      std::vector<Command*> copies;
      for (; i < copy_of_.size() && copy_of_[i] == original; ++i) {
        Command& copy = commands()[own_count_ + i];
        // Scripts run on primaries, so a replica that is down must not keep one from being loaded.
        if (copy.nature == Nature::kScript && routes_[own_count_ + i].one_replica) continue;
        copies.push_back(&copy);
      }
      MergeOutcomes(commands()[original], copies);
    }
    commands().resize(own_count_);
  }

  void AdvanceScans() {
    for (Command& command : commands()) {
      if (command.spread.reach == Spread::Reach::kEachPrimaryInTurn && command.status.ok()) {
        AdvanceScanCursor(command, *topology_);
      }
    }
  }

  void Send() {
    absl::InlinedVector<Part, 4> parts;
    for (const std::uint32_t index : attempt_) {
      Node* node = routes_[index].node = NodeFor(routes_[index]);
      if (!CanReach(node, index)) continue;
      // With no early exit, which the processor could never predict for keys spread over nodes.
      Part* part = nullptr;
      for (Part& one : parts) part = one.node == node ? &one : part;
      if (part == nullptr) {
        part = &parts.emplace_back(Part{node});
        part->indices.reserve(attempt_.size());
      }
      part->indices.push_back(index);
    }
    for (auto* part = parts.begin(); part != parts.end();) {
      part = !part->node->health().sound() && FailIfSilent(*part) ? parts.erase(part) : part + 1;
    }

    // A long run of waves that fail inline must not grow the stack.
    if (parts.empty()) {
      return router_->runtime().NextLoop().Post([self = shared_from_this()] { self->Review(); });
    }
    const Router::TopologyPtr keep_nodes = topology_;
    outstanding_ = parts.size();
    for (Part& part : parts) {
      part.node->Submit({batch_, std::move(part.indices), [self = shared_from_this()] {
                           if (--self->outstanding_ == 0) self->Review();
                         }});
    }
  }

  // A node that has stalled once costs this batch no second wait.
  bool CanReach(const Node* node, std::uint32_t index) {
    if (node != nullptr && stalled_.empty()) return true;
    const auto stalled = std::ranges::find(stalled_, node, &Stalled::node);
    if (node != nullptr && stalled == stalled_.end()) return true;
    Withhold(index, node != nullptr
                        ? stalled->cause
                        : MakeError(Reason::kRedisNotReady,
                                    fmt::format("no node serves slot {}", routes_[index].slot)));
    return false;
  }

  // A silent shard must not hold up the others' operations. A batch for that shard alone may still
  // be part of a larger call or stream, so it too fails, but only once a probe has timed out.
  bool FailIfSilent(const Part& part) {
    if (topology_->shards.size() < 2) return false;
    const NodeHealth::Silence silence = part.node->health().silence();
    const auto goes_elsewhere = [&](const Route& route) { return NodeFor(route) != part.node; };
    if (silence.cause.ok()) return false;
    if (!silence.confirmed && std::ranges::none_of(routes_, goes_elsewhere)) return false;
    const absl::Status cause = Annotate(silence.cause, "not sent, since the node is silent");
    for (const std::uint32_t index : part.indices) Withhold(index, cause);
    return true;
  }

  void Withhold(std::uint32_t index, const absl::Status& cause) {
    commands()[index].progress = Command::Progress::kNoConnection;
    commands()[index].status = cause;
    routes_[index].withheld = true;
  }

  void Review() {
    if (std::ranges::all_of(attempt_, [&](auto i) { return Succeeded(commands()[i]); })) {
      return NextWave();
    }
    if (ShouldWaitForTopology()) {
      router_->Refresh();
      return router_->runtime().NextLoop().PostAfter(
          kFirstPause, [self = shared_from_this()] { self->Review(); });
    }
    const Router::TopologyPtr previous = std::exchange(topology_, router_->Current());
    const TimePoint now = Now();
    const Duration pause = std::min(kFirstPause * (1 << std::min(tries_, 8)), kLongestRetryPause);
    const bool prompt = tries_++ < kPromptTries && !batch_->call->IsOver(now);
    const bool patient = HasTimeToPause(now, pause);

    // From the back, since a command may not be tried again after a later one on its key has run.
    Exchange::Indices again;
    bool must_pause = !prompt;
    LaterCommands later(*batch_);
    for (const std::uint32_t index : std::views::reverse(attempt_)) {
      Command& command = commands()[index];
      if (Succeeded(command)) {
        later.Add(command);
        continue;
      }
      Route& route = routes_[index];
      const std::string where = route.node != nullptr ? Describe(route.node->endpoint())
                                                      : "cache " + router_->profile().cache;
      Verdict verdict =
          Judge(command, router_->is_cluster() ? std::optional(route.slot) : std::nullopt,
                batch_->block.has_value());
      const Wait wait = Reroute(command, route, verdict);
      const bool retry = wait != Wait::kGiveUp && (patient || (prompt && wait == Wait::kNone));
      if (retry && !later.MustFollow(command)) {
        must_pause |= wait == Wait::kPause;
        again.push_back(index);
        command.status = absl::OkStatus();
        command.reply = {};
        command.progress = Command::Progress::kUnsent;
        continue;
      }
      const bool may_have_run = command.progress == Command::Progress::kSent ||
                                command.progress == Command::Progress::kAnswered;
      if (verdict.retry == Verdict::Retry::kNever && may_have_run) later.Add(command);
      command.status = Annotate(verdict.failure,
                                retry ? where +
                                            ": not tried again, since a later operation on its key "
                                            "may have run"
                                      : where);
    }

    if (again.empty()) return NextWave();
    attempt_.assign(again.rbegin(), again.rend());
    if (!must_pause) return Send();
    router_->runtime().NextLoop().PostAfter(pause, [self = shared_from_this()] {
      self->topology_ = self->router_->Current();
      self->Send();
    });
  }

  // The first call to find a node gone may be the first news of a failover that is long over. While
  // calls keep failing, discoveries keep the topology recent, and none waits.
  bool ShouldWaitForTopology() {
    const TimePoint now = Now();
    first_failure_ = std::min(first_failure_, now);
    return router_->UncheckedSince(first_failure_ - kRecentTopology) &&
           now < first_failure_ + kLongestTopologyWait &&
           !batch_->call->IsOver(now + kTimeToAnswer) &&
           std::ranges::any_of(
               attempt_,
               [&](std::uint32_t index) {
                 return commands()[index].progress == Command::Progress::kNoConnection;
               });
  }

  bool HasTimeToPause(TimePoint now, Duration pause) {
    if (retry_until_ == kNever) {
      const Duration timeout = router_->profile().tuning.Get()->command_timeout;
      retry_until_ = now + (timeout < Duration::zero() ? kRetryWindowWithoutTimeout : timeout);
    }
    return now < retry_until_ && !batch_->call->IsOver(now + pause + kTimeToAnswer);
  }

  enum class Wait { kNone, kPause, kGiveUp };

  // Acts on what the failure shows, and sets the route of another try.
  Wait Reroute(Command& command, Route& route, const Verdict& verdict) {
    Node* const node = route.node;
    const bool over = batch_->call->IsOver(Now());
    if (verdict.doubts_topology && !over) router_->Refresh();
    if (verdict.node_is_read_only) node->Reconnect();
    if (!std::exchange(route.withheld, false)) NoteBlame(route, command, verdict.blame);
    if (command.progress == Command::Progress::kSent &&
        ReasonOf(command.status) == Reason::kTimeout) {
      NoteStalled(node, command.status);
    }
    if (verdict.retry == Verdict::Retry::kNever || over) return Wait::kGiveUp;
    if (route.one_replica) return Wait::kGiveUp;

    command.asking = false;
    route.chosen = false;
    if (verdict.retry == Verdict::Retry::kRedirected) {
      return Follow(command, route, *verdict.redirect);
    }
    if (NodeFor(route) != node) return Wait::kNone;
    if (verdict.retry == Verdict::Retry::kLater) {
      return command.progress == Command::Progress::kAnswered ? Wait::kPause : Wait::kNone;
    }
    if (node == nullptr) return Wait::kPause;
    NoteStalled(node, command.status);
    return Wait::kGiveUp;
  }

  // Only where the node's health steers anything: among replicas, or among shards.
  void NoteBlame(const Route& route, const Command& command, Verdict::Blame blame) {
    const bool steers = route.anywhere || command.progress != Command::Progress::kAnswered;
    if (!may_use_replicas_ && (!steers || topology_->shards.size() < 2)) return;
    Node& node = *route.node;
    if (blame == Verdict::Blame::kPerhapsNode) node.health().Doubt();
    if (blame != Verdict::Blame::kNode) return;
    node.health().Report(command.status);
    if (may_use_replicas_) node.Avoid();
  }

  Wait Follow(Command& command, Route& route, Redirect redirect) {
    if (batch_->node) return Wait::kGiveUp;
    if (redirect.address.host.empty()) redirect.address.host = route.node->address().host;
    // A script can forge a redirect, and must not choose where the credentials are sent.
    auto target = router_->NodeAt(redirect.address, command.nature != Nature::kScript);
    if (!target) {
      router_->Refresh();
      return Wait::kPause;
    }
    route.node = Hold(std::move(target));
    route.chosen = true;
    command.redirected = true;
    command.asking = redirect.ask;
    return Wait::kNone;
  }

  void NoteStalled(Node* node, const absl::Status& cause) {
    if (waves_.empty() || std::ranges::find(stalled_, node, &Stalled::node) != stalled_.end()) {
      return;
    }
    stalled_.push_back({Hold(node->shared_from_this()), cause});
  }

  struct Stalled {
    const Node* node;
    absl::Status cause;
  };

  static std::size_t NextSpread() {
    thread_local std::size_t next = 0;
    return next++;
  }

  const std::shared_ptr<Router> router_;
  const std::shared_ptr<CommandBatch> batch_;
  Task done_;
  const std::size_t own_count_ = batch_->commands.size();
  const TimePoint start_ = Now();
  const std::size_t spread_ = NextSpread();  // Batches take turns among the replicas.
  bool may_use_replicas_ = false;
  bool has_scans_ = false;

  Router::TopologyPtr topology_;
  std::vector<std::shared_ptr<Node>> held_;
  absl::InlinedVector<Route, 1> routes_;  // For each command.
  std::vector<std::uint32_t> copy_of_;    // For each command beyond own_count_.
  std::vector<Exchange::Indices> waves_;  // Still to run, from the back.
  std::vector<Stalled> stalled_;

  Exchange::Indices attempt_;
  std::atomic<std::size_t> outstanding_ = 0;
  int tries_ = 0;
  TimePoint first_failure_ = kNever;
  TimePoint retry_until_ = kNever;
};

}  // namespace

void Dispatch(std::shared_ptr<Router> router, std::shared_ptr<CommandBatch> batch, Task done) {
  if (batch->commands.empty()) return done();
  Router& routes = *router;
  auto dispatcher =
      std::make_shared<Dispatcher>(std::move(router), std::move(batch), std::move(done));
  if (auto topology = routes.Current(); !topology->shards.empty()) {
    return dispatcher->Begin(std::move(topology));
  }
  routes.Await([dispatcher](auto topology) { dispatcher->Begin(std::move(topology)); });
}

}  // namespace cistern::redis
