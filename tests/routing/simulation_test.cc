// Drives routing and the pipelines at random against model servers, and checks each batch after
// each step. ROUTING_SIMULATION_STEPS and ROUTING_SIMULATION_SEED set the run.

#include "tests/routing/simulation.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>

namespace cistern::redis::test {
namespace {

using Faults = RoutingSimulation::Faults;
using Bug = ModelPipeline::Bug;

constexpr std::uint64_t kStepsPerSeed = 2500;

std::uint64_t SimulationSetting(const char* name, std::uint64_t otherwise) {
  const char* text = std::getenv(name);
  return text != nullptr ? std::strtoull(text, nullptr, 10) : otherwise;
}

// The first violation, or empty.
std::string Simulate(Faults faults, RoutingSimulation::Tally& tally, Bug bug = Bug::kNone) {
  const std::uint64_t first_seed = SimulationSetting("ROUTING_SIMULATION_SEED", 1);
  const std::uint64_t steps = SimulationSetting("ROUTING_SIMULATION_STEPS", 60000);
  for (std::uint64_t seed = first_seed; (seed - first_seed) * kStepsPerSeed < steps; ++seed) {
    RoutingSimulation simulation(seed, faults, tally, bug);
    std::uint64_t step = 0;
    for (; step < kStepsPerSeed && simulation.violation().empty(); ++step) simulation.Step();
    if (simulation.violation().empty()) simulation.Drain();
    if (simulation.violation().empty()) continue;
    return "seed " + std::to_string(seed) + ", step " + std::to_string(step) + ": " +
           simulation.violation();
  }
  return "";
}

void ExpectToHaveSeen(RoutingSimulation::Tally& tally, std::initializer_list<const char*> names) {
  for (const char* name : names) EXPECT_GT(tally[name], 0) << name;
  for (const auto& [name, count] : tally)
    testing::Test::RecordProperty(name, std::to_string(count));
}

TEST(RoutingSimulationTest, KeepsItsPromisesThroughEveryFault) {
  RoutingSimulation::Tally tally;
  ASSERT_EQ(Simulate(Faults::kAll, tally), "");
  ExpectToHaveSeen(tally, {"OK", "MOVED", "ASK", "TRYAGAIN", "READONLY", "NOREPLICAS", "TIMEOUT",
                           "OUTCOME_UNKNOWN", "REDIS_UNREACHABLE", "REDIS_NOT_READY"});
}

TEST(RoutingSimulationTest, FailsNothingThroughMigrationsFailoversAndPassingRefusals) {
  RoutingSimulation::Tally tally;
  ASSERT_EQ(Simulate(Faults::kRoutine, tally), "");
  ExpectToHaveSeen(tally, {"OK", "MOVED", "ASK", "TRYAGAIN", "LOADING", "NOREPLICAS"});
}

TEST(RoutingSimulationTest, FindsPlantedFaults) {
  using testing::HasSubstr;
  RoutingSimulation::Tally tally;
  EXPECT_THAT(Simulate(Faults::kAll, tally, Bug::kForgetsWhatItSent),
              testing::AnyOf(HasSubstr("sent twice"), HasSubstr("said not to have applied")));
  EXPECT_THAT(Simulate(Faults::kAll, tally, Bug::kSendsBackwards), HasSubstr("out of order"));
  EXPECT_THAT(Simulate(Faults::kAll, tally, Bug::kSwapsReplies), HasSubstr("not its own"));
  EXPECT_THAT(Simulate(Faults::kAll, tally, Bug::kLosesAnExchange), HasSubstr("never got"));
}

}  // namespace
}  // namespace cistern::redis::test
