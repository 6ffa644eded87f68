// Drives a pool at random, with factory steps that end late, out of order or badly, and checks its
// invariants after each step. POOL_SIMULATION_STEPS and POOL_SIMULATION_SEED set the run.

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <initializer_list>
#include <iterator>
#include <map>
#include <random>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "tests/pool/fakes.h"

namespace cistern::pool::test {
namespace {

using std::chrono::milliseconds;

class Simulation {
 public:
  explicit Simulation(uint64_t seed) : random_(seed) {
    factory_.on_call = [this](const FakeFactory::Call& call) { return OnFactoryCall(call); };
    factory_.needs_steps = !OneIn(3);
    ChangeOptions();
    for (int& key : keys_) key = AddKey();
  }

  void Step() {
    const int key = keys_[Below(keys_.size())];
    const size_t roll = Below(100);
    if (roll < 30) {
      Borrow(key);
    } else if (roll < 55) {
      UseLease();
    } else if (roll < 80) {
      if (!factory_.held.empty()) factory_.Finish(Outcome(), Below(factory_.held.size()));
    } else if (roll < 90) {
      clock_.Advance(pool_, milliseconds(Pick({1, 5, 20, 300})));
    } else if (roll < 93) {
      if (!waiting_.empty()) pool_.Cancel(Any(waiting_)->second.ticket);
    } else {
      Administer(key);
    }
    Check();
  }

  // Closes the pool, after which nothing may be left. Adds up what happened.
  void Finish(KeyStats& totals) {
    pool_.Close();
    leases_.clear();
    while (!factory_.held.empty()) factory_.Finish();
    EXPECT_TRUE(waiting_.empty());
    EXPECT_TRUE(factory_.live.empty());
    EXPECT_EQ(jobs_, 0);
    for (const WidgetPool::KeyInfo& info : pool_.Stats()) totals += info.stats;
  }

 private:
  struct Waiting {
    int key;
    TimePoint deadline;
    TimePoint patience;  // The end of its max_wait.
    BorrowTicket ticket;
  };

  size_t Below(size_t bound) { return random_() % bound; }
  bool OneIn(size_t odds) { return Below(odds) == 0; }
  int Pick(std::initializer_list<int> values) { return values.begin()[Below(values.size())]; }
  template <typename Map>
  Map::iterator Any(Map& map) {
    return std::next(map.begin(), static_cast<int>(Below(map.size())));
  }
  absl::Status Outcome() { return OneIn(20) ? absl::InternalError("fault") : absl::OkStatus(); }

  // Odd keys are in a group with options of its own.
  const Options& OptionsOf(int key) const { return options_[key % 2]; }

  int AddKey() {
    const int key = next_key_++;
    pool_.AddKey(key, {.group = key % 2 == 0 ? "" : "odd",
                       .min_idle = static_cast<MinIdle>(Below(3)),
                       .reclaims_abandoned = OneIn(2),
                       .ages = !OneIn(4)});
    return key;
  }

  void ChangeOptions() {
    for (Options& options : options_) {
      options = {.max_total = Pick({-1, -1, 0, 1, 3, 5, 8, 12}),
                 .max_total_per_key = Pick({-1, 0, 1, 2, 3, 6}),
                 .max_idle_per_key = Pick({-1, 0, 1, 2, 8}),
                 .min_idle_per_key = Pick({0, 0, 1, 3}),
                 .max_waiters_per_key = Pick({0, 2, 16, 16}),
                 .block_when_exhausted = !OneIn(5),
                 .max_wait = milliseconds(Pick({-1, 0, 50, 1000})),
                 .lifo = OneIn(2),
                 .test_on_create = OneIn(3),
                 .test_on_borrow = OneIn(3),
                 .test_on_return = OneIn(3),
                 .test_while_idle = OneIn(2),
                 .time_between_eviction_runs = milliseconds(Pick({-1, 100, 1000})),
                 .num_tests_per_eviction_run = Pick({-2, -1, 0, 1, 3}),
                 .min_evictable_idle = milliseconds(Pick({-1, 200, 5000})),
                 .soft_min_evictable_idle = milliseconds(Pick({-1, 100})),
                 .max_lifetime = milliseconds(Pick({-1, 500, 5000})),
                 .remove_abandoned_timeout = milliseconds(Pick({-1, 100, 2000})),
                 .remove_abandoned_on_borrow = OneIn(2),
                 .remove_abandoned_on_maintenance = OneIn(2)};
      if (&options == options_.data()) {
        pool_.SetOptions(options);
      } else {
        pool_.SetGroupOptions("odd", options);
      }
    }
  }

  void Borrow(int key) {
    const int64_t number = ++borrows_;
    const TimePoint deadline = After(clock_.Now(), milliseconds(Pick({-1, -1, 0, 10, 400})));
    waiting_[number] = {key, deadline, After(clock_.Now(), OptionsOf(key).max_wait)};
    const auto done = [this, key, number](absl::StatusOr<Lease<Widget>> lease) {
      EXPECT_EQ(waiting_.erase(number), 1) << "answered twice";
      if (!lease.ok()) return;
      const ObjectId id = lease->id();
      last_served_[key] = std::max(last_served_[key], number);
      EXPECT_EQ((*lease)->key, key);
      EXPECT_FALSE((*lease)->broken);
      EXPECT_FALSE(leases_.contains(id)) << "lent twice";
      EXPECT_FALSE(cleared_.contains(id)) << "lent after a clear";
      if (OneIn(10)) Borrow(key);
      if (!OneIn(4)) leases_.emplace(id, *std::move(lease));
    };
    const Affinity affinity = key % 3 == 0 ? kNoAffinity : Pick({kNoAffinity, 0, 1, 2});
    const BorrowTicket ticket = pool_.Borrow(key, done, deadline, affinity);
    if (waiting_.contains(number)) waiting_[number].ticket = ticket;
  }

  void UseLease() {
    if (leases_.empty()) return;
    const auto chosen = Any(leases_);
    if (OneIn(10)) return chosen->second.SetBusy(OneIn(2));
    Lease<Widget> lease = std::move(leases_.extract(chosen).mapped());
    if (OneIn(20)) lease->broken = true;
    if (OneIn(20)) std::move(lease).Invalidate();
  }

  void Administer(int key) {
    const size_t roll = Below(20);
    if (roll < 2) {
      ChangeOptions();
    } else if (roll < 4) {
      for (const auto& [id, widget] : factory_.live) {
        if (widget->key == key) cleared_.insert(id);
      }
      OneIn(2) ? pool_.Clear(key) : pool_.Revoke(key);
    } else if (roll < 5) {
      pool_.Suspend(key);
    } else if (roll < 10) {
      pool_.Resume(key);
    } else if (roll < 13) {
      ++jobs_;
      pool_.AddObjects(key, Pick({0, 1, 4}), [this](absl::StatusOr<int>) { --jobs_; });
    } else if (roll < 16) {
      ++jobs_;
      pool_.RunEviction([key](int other) { return other >= key; },
                        [this](EvictionResult) { --jobs_; });
    } else if (roll < 17) {
      pool_.RemoveKey(key);
      *std::ranges::find(keys_, key) = AddKey();
    } else if (factory_.live.empty()) {
      return;
    } else if (roll < 18) {
      Any(factory_.live)->second->broken = true;
    } else {
      EXPECT_TRUE(pool_.Invalidate(Any(factory_.live)->first, DestroyReason::kInvalidated));
    }
  }

  std::optional<absl::Status> OnFactoryCall(const FakeFactory::Call& call) {
    for (const FakeFactory::Held& held : factory_.held) {
      EXPECT_NE(held.call.id, call.id) << call.step << " during " << held.call.step;
    }
    if (call.step == "make") {
      CheckLimits(call.key);
    } else {
      EXPECT_TRUE(factory_.live.contains(call.id)) << call.step << " after destroy";
      EXPECT_TRUE(call.step == "destroy" || !leases_.contains(call.id)) << call.step << " on loan";
    }
    if (OneIn(3)) return std::nullopt;
    return Outcome();
  }

  // Totals grow only by a make, so a limit that holds at each make is never passed.
  void CheckLimits(int key) {
    const auto within = [](int64_t count, int limit) { return limit < 0 || count <= limit; };
    auto total = std::ssize(pool_.ListObjects());
    for (const auto& [other, stats] : pool_.Stats()) {
      total += stats.making;
      if (other != key) continue;
      EXPECT_TRUE(within(stats.active + stats.idle + stats.making, static_cast<int>(stats.max)));
    }
    EXPECT_TRUE(within(total, options_[0].max_total));
  }

  void Check() {
    const std::vector<WidgetPool::ObjectInfo> objects = pool_.ListObjects();
    ASSERT_EQ(objects.size(), factory_.live.size());
    const auto makes =
        std::ranges::count(factory_.held, "make", [](const auto& held) { return held.call.step; });
    const int max_total = options_[0].max_total;
    const bool pool_has_room =
        max_total < 0 || std::ssize(objects) + makes < max_total ||
        std::ranges::count(objects, ObjectState::kIdle, &ObjectStats::state) > 0;
    for (const auto& [key, stats] : pool_.Stats()) CheckKey(key, stats, objects, pool_has_room);
  }

  void CheckKey(int key, const KeyStats& stats, const std::vector<WidgetPool::ObjectInfo>& objects,
                bool pool_has_room) {
    int64_t alive = 0;
    int64_t usable = 0;
    int64_t validating = 0;
    int64_t unproven = stats.making;
    for (const WidgetPool::ObjectInfo& object : objects) {
      if (object.key != key) continue;
      ++alive;
      usable += object.state == ObjectState::kIdle;
      validating += object.state == ObjectState::kValidation;
      unproven += object.state != ObjectState::kIdle && object.borrowed_count == 0;
      ASSERT_EQ(object.state == ObjectState::kAllocated, leases_.contains(object.id));
    }
    ASSERT_EQ(stats.created_count - stats.destroyed_count, stats.active + stats.idle);
    ASSERT_EQ(alive, stats.active + stats.idle);
    const int max_idle = OptionsOf(key).max_idle_per_key;
    ASSERT_TRUE(max_idle < 0 || usable <= max_idle);

    const int64_t covered = stats.suspended ? 0 : validating + stats.making;
    int64_t waiters = 0;
    for (const auto& [number, waiter] : waiting_) {
      if (waiter.key != key) continue;
      ASSERT_GT(number, last_served_[key]) << "overtaken";
      ASSERT_LT(clock_.Now(), waiter.deadline);
      if (++waiters > covered) {
        ASSERT_LT(clock_.Now(), waiter.patience);
      }
    }
    ASSERT_EQ(waiters, stats.waiters);
    if (stats.suspended) return;
    ASSERT_FALSE(waiters > validating && usable > 0) << "a waiter sleeps beside an idle object";
    const bool key_has_room = stats.max < 0 || alive + stats.making < stats.max;
    const bool probing = !stats.last_error.ok() && unproven > 0;
    ASSERT_FALSE(waiters > covered && key_has_room && pool_has_room && !probing)
        << "a waiter sleeps beside free capacity";
  }

  std::mt19937_64 random_;
  std::array<Options, 2> options_;
  std::array<int, 4> keys_{};
  int next_key_ = 0;
  int64_t borrows_ = 0;
  int jobs_ = 0;                        // Calls of AddObjects and RunEviction not yet answered.
  std::map<int64_t, Waiting> waiting_;  // In order of arrival.
  std::map<int, int64_t> last_served_;
  std::set<ObjectId> cleared_;
  std::map<ObjectId, Lease<Widget>> leases_;
  FakeClock clock_;
  FakeFactory factory_;
  WidgetPool pool_{&factory_, &clock_, {}};
};

uint64_t FromEnvironment(const char* name, uint64_t fallback) {
  const char* value = std::getenv(name);
  return value == nullptr ? fallback : std::stoull(value);
}

TEST(SimulationTest, InvariantsHoldAfterEveryStep) {
  constexpr uint64_t kStepsPerSeed = 2'000;
  const uint64_t first_seed = FromEnvironment("POOL_SIMULATION_SEED", 1);
  const uint64_t seeds = FromEnvironment("POOL_SIMULATION_STEPS", 40'000) / kStepsPerSeed;
  KeyStats totals;
  for (uint64_t seed = first_seed; seed < first_seed + seeds; ++seed) {
    Simulation simulation(seed);
    uint64_t step = 0;
    for (; step < kStepsPerSeed && !HasFailure(); ++step) simulation.Step();
    simulation.Finish(totals);
    ASSERT_FALSE(HasFailure()) << "seed " << seed << ", step " << step;
  }
  // A run that never met some case proves nothing about it.
  for (size_t i = 0; i < kDestroyReasonNames.size(); ++i) {
    EXPECT_GT(totals.destroyed_by_reason[i], 0) << kDestroyReasonNames[i];
  }
  for (size_t i = 0; i < kFailureNames.size(); ++i) {
    EXPECT_GT(totals.failures_by_reason[i], 0) << kFailureNames[i];
  }
}

}  // namespace
}  // namespace cistern::pool::test
