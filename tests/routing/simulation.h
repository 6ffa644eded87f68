#ifndef CISTERN_TESTS_ROUTING_SIMULATION_H_
#define CISTERN_TESTS_ROUTING_SIMULATION_H_

#include <array>
#include <cstdint>
#include <deque>
#include <list>
#include <map>
#include <memory>
#include <random>
#include <string>
#include <vector>

#include "redis/routing/dispatch_machine.h"
#include "tests/routing/checker.h"
#include "tests/routing/model_pipeline.h"
#include "tests/routing/model_servers.h"
#include "tests/routing/plain_map.h"

namespace cistern::redis::test {

// Runs random batches through DispatchMachine and PipelineMachine to model servers, in an order and
// among faults that the seed fixes.
class RoutingSimulation final : private ModelPipeline::Server {
 public:
  enum class Faults {
    // Migrations, planned failovers and refusals that pass, in a cluster. Nothing may fail.
    kRoutine,
    // Those at any moment, and cuts, stalls, dead nodes, deadlines and cancels, in any deployment.
    kAll,
  };
  // How often each kind of thing has happened, by a name such as "ASK".
  using Tally = std::map<std::string, std::int64_t>;

  RoutingSimulation(std::uint64_t seed, Faults faults, Tally& tally,
                    ModelPipeline::Bug bug = ModelPipeline::Bug::kNone);

  void Step();
  // Ends the faults, after which every batch must finish.
  void Drain();
  // The first thing that was wrong, or empty.
  const std::string& violation() const { return violation_; }

 private:
  struct Call {
    Call(std::shared_ptr<CommandBatch> commands, std::vector<ModelOperation> operations,
         const Knowledge& knowledge, const DispatchMachine::Options& options);

    const std::shared_ptr<CommandBatch> batch;
    BatchChecker checker;
    PlainMap nodes;
    DispatchMachine machine;
    std::size_t parts_in_flight = 0;
    TimePoint paused_until = kNever;
    bool saw_a_slot_or_primary_change = false;
  };
  struct NodeFault {
    bool frozen = false;
    bool dead = false;
    bool refusal_began_under_load = false;
  };

  void OnSent(const CommandBatch& batch, std::uint32_t index) override;
  Reply Execute(int node, const CommandBatch& batch, std::uint32_t index) override;
  void OnReplyRead(const CommandBatch& batch, std::uint32_t index) override;

  void StartCall();
  ModelOperation AddOperation(CommandBatch& batch, int key, bool reads_only);
  void Resume(Call& call);
  void PassOn(const NodeNews& news);
  void Finish(Call& call);
  Call& CallOf(const CommandBatch& batch);

  void MoveTraffic(int node);
  void PassTime(Duration span);
  void Discover();
  void Probe(int node);
  void ChangeTopology();
  void ToggleRefusal(int node);
  void Break(int node);
  void Check(const Call& call);

  int Below(std::size_t bound) { return static_cast<int>(random_() % bound); }
  bool OneIn(std::size_t odds) { return Below(odds) == 0; }
  bool routine() const { return faults_ == Faults::kRoutine; }
  DispatchMachine::Options ChooseOptions();

  std::mt19937_64 random_;
  const Faults faults_;
  Tally& tally_;
  DispatchMachine::Options options_ = ChooseOptions();
  TimePoint now_ = TimePoint() + std::chrono::hours(1);
  ModelServers servers_{options_.deployment == DispatchMachine::Options::Kind::kCluster};
  Knowledge knowledge_;
  bool discovery_wanted_ = false;
  std::array<NodeFault, kNodeCount> node_faults_;
  std::list<Call> calls_;
  std::deque<ModelPipeline> pipelines_;
  std::int64_t last_stamp_ = 0;
  std::string violation_;
};

}  // namespace cistern::redis::test

#endif  // CISTERN_TESTS_ROUTING_SIMULATION_H_
