// The cost of one borrow and return on one thread. PoolBenchmark.java does the same on
// commons-pool2.

#include <benchmark/benchmark.h>

#include <chrono>
#include <memory>
#include <thread>

#include "pool/keyed_pool.h"

namespace cistern::pool {
namespace {

class SteadyClock : public Clock {
 public:
  TimePoint Now() const override { return std::chrono::steady_clock::now(); }
  void WakeAt(TimePoint) override {}
};

class ImmediateFactory : public Factory<int, int> {
 public:
  explicit ImmediateFactory(bool runs_steps) : runs_steps_(runs_steps) {}

  void Make(const int& key, ObjectId, MakeCallback done) override {
    done(std::make_shared<int>(key));
  }
  void Activate(const int&, const std::shared_ptr<int>&, StepCallback done) override { done({}); }
  void Validate(const int&, const std::shared_ptr<int>&, StepCallback done) override { done({}); }
  void Passivate(const int&, const std::shared_ptr<int>&, StepCallback done) override { done({}); }
  void Destroy(const int&, std::shared_ptr<int>, DestroyReason) override {}
  bool IsBroken(const int&) override { return false; }
  bool NeedsActivate(const int&) override { return runs_steps_; }
  bool NeedsPassivate(const int&) override { return runs_steps_; }

 private:
  const bool runs_steps_;
};

// Goes round the first `used` of the pool's `keys`, each of which has one idle object. Using few of
// many keys tells the cost of having them from the cost of their cache misses.
void BorrowAndReturn(benchmark::State& state) {
  const auto keys = static_cast<int>(state.range(0));
  const auto used = static_cast<int>(state.range(1));
  SteadyClock clock;
  ImmediateFactory factory(/*runs_steps=*/state.range(2) != 0);
  KeyedPool<int, int> pool(&factory, &clock, {.min_idle_per_key = 1});
  for (int key = 0; key < keys; ++key) pool.AddKey(key);

  int key = 0;
  benchmark::IterationCount served = 0;
  for ([[maybe_unused]] auto iteration : state) {
    pool.Borrow(key,
                [&](absl::StatusOr<Lease<int>> lease) { served += lease.ok() && **lease == key; });
    if (++key == used) key = 0;
  }
  if (served != state.iterations()) state.SkipWithError("a borrow was not served");
}

BENCHMARK(BorrowAndReturn)
    ->ArgNames({"keys", "used", "steps"})
    ->Args({10, 10, 0})
    ->Args({10'000, 10, 0})
    ->Args({10'000, 10'000, 0})
    ->Args({10, 10, 1})
    // A second thread that has ever run makes libc and libstdc++ use real atomics, as in a service.
    ->Setup([](const benchmark::State&) { std::thread([] {}).join(); });

}  // namespace
}  // namespace cistern::pool
