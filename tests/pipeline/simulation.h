#ifndef CISTERN_TESTS_PIPELINE_SIMULATION_H_
#define CISTERN_TESTS_PIPELINE_SIMULATION_H_

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <random>
#include <string>
#include <string_view>

#include "redis/pooling/pipeline_machine.h"

namespace cistern::redis {

// Plays the callers, the pool, the connection and the clock of one PipelineMachine at random, with
// each event as late as a driver's threads could make it, and checks all that the machine asks for.
class PipelineSimulation {
 public:
  using Actions = PipelineMachine::Actions;
  // How often each case was met, by its name.
  using Cases = std::map<std::string_view, std::uint64_t>;
  // Plants a fault in the machine's actions before they are checked.
  using Tamper = std::function<void(Actions&)>;

  PipelineSimulation(std::uint64_t seed, Cases& cases, Tamper tamper = nullptr);

  // Takes random steps, and then lets all that is under way end. Gives the first broken rule, or
  // nothing.
  std::string Run(std::uint64_t steps);

 private:
  struct Queued {
    std::shared_ptr<CallContext> call;
    TimePoint since;
  };
  struct Borrow {
    TimePoint deadline;
    bool cancelled = false;
  };
  struct HeldLease {
    std::optional<TimePoint> first_write;
    bool closed = false;
    bool write_due = false;
    bool returning = false;
  };
  // Whether the present event may fail this exchange.
  using Excuse = std::function<bool(const Queued&)>;

  void TakeRandomStep();
  void ReturnFromBorrow();
  void MoveOn();
  void Submit();
  void Disturb();
  void AnswerBorrow();
  void RefuseBorrow(const absl::Status& status);
  void Sweep();

  void Apply(Actions actions, const Excuse& excuse = nullptr);
  void CheckSend(std::uint32_t id);
  void CheckNext(const Actions& actions);
  void CheckThatNothingIsStuck();
  void Require(bool holds, std::string_view rule);

  PipelineMachine::LeaseHealth health() const { return {lease_->closed, suspended_}; }
  bool OneIn(unsigned odds) { return random_() % odds == 0; }

  std::minstd_rand random_;
  Cases& cases_;
  const Tamper tamper_;
  std::string broken_rule_;
  PipelineMachine machine_;

  TimePoint now_{std::chrono::hours(1)};
  pool::Options options_;
  unsigned submit_odds_ = 1;
  bool suspended_ = false;
  std::uint32_t last_id_ = 0;
  std::map<std::uint32_t, Queued> queued_;
  std::size_t in_flight_ = 0;
  std::optional<Borrow> borrow_;
  bool just_borrowed_ = false;
  int waits_unreported_ = 0;
  std::optional<HeldLease> lease_;
  std::optional<TimePoint> sweep_at_;
};

}  // namespace cistern::redis

#endif  // CISTERN_TESTS_PIPELINE_SIMULATION_H_
