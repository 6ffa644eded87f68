// PIPELINE_SIMULATION_STEPS and PIPELINE_SIMULATION_SEED set the run.

#include "tests/pipeline/simulation.h"

#include <gtest/gtest.h>

#include <cstdlib>
#include <string>
#include <utility>
#include <vector>

#include "pool/failure.h"

namespace cistern::redis {
namespace {

constexpr std::uint64_t kStepsPerSeed = 2'000;

std::uint64_t SettingOfSimulation(const char* name, std::uint64_t fallback) {
  const char* value = std::getenv(name);
  return value == nullptr ? fallback : std::stoull(value);
}

TEST(PipelineSimulationTest, TheRulesHoldAfterEveryStep) {
  const std::uint64_t first = SettingOfSimulation("PIPELINE_SIMULATION_SEED", 1);
  const std::uint64_t steps = SettingOfSimulation("PIPELINE_SIMULATION_STEPS", 100'000);
  PipelineSimulation::Cases cases;
  for (std::uint64_t seed = first; seed < first + steps / kStepsPerSeed; ++seed) {
    ASSERT_EQ(PipelineSimulation(seed, cases).Run(kStepsPerSeed), "") << "seed " << seed;
  }
  // A run that never met some case proves nothing about it.
  for (const std::string_view name : pool::kFailureNames) EXPECT_GT(cases[name], 0) << name;
  for (const std::string_view name : {"answered", "pipelined", "sent at once", "cut in flight",
                                      "lease expired", "connect failed", "swept out"}) {
    EXPECT_GT(cases[name], 0) << name;
  }
}

TEST(PipelineSimulationTest, ItsChecksFindPlantedFaults) {
  using Actions = PipelineMachine::Actions;
  using Next = PipelineMachine::Next;
  const auto repeat_last = [](PipelineMachine::Exchanges& exchanges) {
    if (!exchanges.empty()) exchanges.push_back({exchanges.back().batch, exchanges.back().indices});
  };
  const auto replace = [](Next right, Next wrong) {
    return [=](Actions& actions) { actions.next = actions.next == right ? wrong : actions.next; };
  };
  const std::vector<std::pair<std::string, PipelineSimulation::Tamper>> faults = {
      {"no exchange is sent twice", [&](Actions& actions) { repeat_last(actions.send); }},
      {"an exchange has one result", [&](Actions& actions) { repeat_last(actions.fail); }},
      {"each exchange gets a result", replace(Next::kBorrow, Next::kWait)},
      {"exchanges are sent in order",
       [](Actions& actions) {
         if (actions.send.size() > 1) std::swap(actions.send[0], actions.send[1]);
       }},
      {"an exchange fails only with cause",
       [](Actions& actions) { std::swap(actions.send, actions.fail); }},
      {"a drained lease goes back", replace(Next::kReturnLease, Next::kWait)},
      {"there is one borrow or lease at a time", replace(Next::kReturnLease, Next::kBorrow)},
      {"a stalled queue is swept", [](Actions& actions) { actions.schedule_sweep = false; }},
      {"no exchange waits beyond max_wait", [](Actions& actions) { actions.deadline = kNever; }},
      {"a lease goes back only when drained",
       [sent = false](Actions& actions) mutable {
         const bool follows_send = std::exchange(sent, !actions.send.empty());
         if (follows_send && actions.next == Next::kScheduleWrite)
           actions.next = Next::kReturnLease;
       }},
  };
  for (const auto& [rule, tamper] : faults) {
    PipelineSimulation::Cases cases;
    bool found = false;
    for (std::uint64_t seed = 1; seed <= 20 && !found; ++seed) {
      found = PipelineSimulation(seed, cases, tamper).Run(kStepsPerSeed) == rule;
    }
    EXPECT_TRUE(found) << rule;
  }
}

}  // namespace
}  // namespace cistern::redis
