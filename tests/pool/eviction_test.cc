#include <optional>

#include "tests/pool/fixture.h"

namespace cistern::pool::test {
namespace {

using EvictionTest = PoolTest;

TEST_F(EvictionTest, RunsOnItsTimerAndEvictsOnlyPastTheLimit) {
  Start();
  AddIdle(1);
  Advance(60s);
  EXPECT_THAT(TakeCalls(), ElementsAre("activate 1", "validate 1", "passivate 1", "activate 1",
                                       "validate 1", "passivate 1"));
  Advance(30s);
  EXPECT_THAT(TakeCalls(), ElementsAre("destroy 1 evicted"));
  EXPECT_EQ(Stats().destroyed_by_evictor_count, 1);
}

TEST_F(EvictionTest, ANewIntervalTakesEffectAtOnce) {
  Start({.time_between_eviction_runs = kOff});
  AddIdle(1);
  Advance(10min);
  EXPECT_THAT(IdleIds(), ElementsAre(1));
  pool_->SetOptions({.time_between_eviction_runs = 1s});
  Advance(1s);
  EXPECT_THAT(IdleIds(), IsEmpty());
}

TEST_F(EvictionTest, TheSoftLimitSparesMinIdleAndTheHardOneDoesNot) {
  Start({.min_idle_per_key = 2, .soft_min_evictable_idle = 10s},
        {.min_idle = MinIdle::kFromFirstUse});
  AddIdle(4);
  Borrow().lease.Reset();
  Advance(30s);
  EXPECT_THAT(IdleIds(), ElementsAre(3, 4));
  Advance(60s);
  EXPECT_THAT(IdleIds(), ElementsAre(5, 6));
}

TEST_F(EvictionTest, TheCursorGoesOnAcrossRunsAndKeys) {
  Start({.num_tests_per_eviction_run = 2});
  factory_.needs_steps = false;
  AddIdle(3, kA);
  AddIdle(2, kB);
  Evict();
  EXPECT_THAT(TakeCalls(), ElementsAre("validate 1", "validate 2"));
  Evict();
  EXPECT_THAT(TakeCalls(), ElementsAre("validate 3", "validate 4"));
  Evict();
  EXPECT_THAT(TakeCalls(), ElementsAre("validate 1", "validate 5"));
}

TEST_F(EvictionTest, ANegativeCountTestsAShareRoundedUp) {
  Start({.num_tests_per_eviction_run = -3});
  AddIdle(7);
  EXPECT_EQ(Evict().tested, 3);
  pool_->SetOptions({.num_tests_per_eviction_run = 0});
  EXPECT_EQ(Evict().tested, 0);
}

TEST_F(EvictionTest, AHangingTestDelaysNoOtherKeyAndTheRunAnswersAfterIt) {
  Start();
  AddIdle(1, kA);
  AddIdle(1, kB);
  AddIdle(1, kC);
  hold_ = {"validate"};
  std::optional<EvictionResult> result;
  pool_->RunEviction([](int key) { return key != kC; }, [&](EvictionResult run) { result = run; });
  ASSERT_EQ(factory_.held.size(), 2);
  factory_.Finish(refused_);
  EXPECT_FALSE(result.has_value());
  factory_.Finish();
  ASSERT_TRUE(result.has_value());
  EXPECT_EQ(result->tested, 2);
  EXPECT_EQ(result->destroyed, 1);
}

TEST_F(EvictionTest, MinIdleHoldsFromTheStartFromFirstUseOrNever) {
  Start({.max_idle_per_key = 2, .min_idle_per_key = 3});
  pool_->AddKey(7, {.min_idle = MinIdle::kFromFirstUse});
  pool_->AddKey(8, {.min_idle = MinIdle::kNever});
  EXPECT_EQ(Stats(kA).idle, 2);
  EXPECT_EQ(Stats(7).idle, 0);
  hold_ = {"make"};
  Borrow(7);
  Borrow(8);
  while (!factory_.held.empty()) factory_.Finish();
  EXPECT_EQ(Stats(7).idle, 2);
  EXPECT_EQ(Stats(8).idle, 0);
}

TEST_F(EvictionTest, MinIdleIsRestoredAfterAnOutage) {
  fail_ = {"make"};
  Start({.max_idle_per_key = kNoLimit, .min_idle_per_key = 2});
  EXPECT_EQ(TakeCalls().size(), 3);
  fail_ = {};
  Advance(30s);
  EXPECT_EQ(Stats().idle, 2);
}

TEST_F(EvictionTest, LifetimeEndsOnReturnOnBorrowAndInTheEvictor) {
  Start({.time_between_eviction_runs = kOff, .min_evictable_idle = kOff, .max_lifetime = 100s});
  Borrower& holder = Borrow(kA);
  AddIdle(1, kB);
  AddIdle(1, kC);
  Advance(97s);
  EXPECT_EQ(Evict().destroyed, 0);
  Advance(3s);
  EXPECT_EQ(holder.lease->destroyed, std::nullopt);
  holder.lease.Reset();
  EXPECT_EQ(Borrow(kB).id(), 4);
  Evict();
  for (const int key : {kA, kB, kC}) EXPECT_EQ(Stats(key).destroyed(DestroyReason::kLifetime), 1);
}

TEST_F(EvictionTest, LifetimesAreSpreadOut) {
  Start({.max_idle_per_key = 64, .min_evictable_idle = kOff, .max_lifetime = 80s});
  AddIdle(64);
  Advance(79s);
  const int expired = Evict().destroyed;
  EXPECT_GT(expired, 0);
  EXPECT_LT(expired, 64);
}

TEST_F(EvictionTest, AKeyThatDoesNotAgeKeepsItsObjectsAndItsLoans) {
  Start({}, {.ages = false});
  AddIdle(2);
  Borrow();
  Advance(60min);
  EXPECT_EQ(Stats().destroyed_count, 0);
}

TEST_F(EvictionTest, MaintenanceReclaimsOnlyLeasesThatAreNeitherUsedNorBusy) {
  Start({.time_between_eviction_runs = kOff}, {.reclaims_abandoned = true});
  const Borrower& forgotten = Borrow();
  const Borrower& used = Borrow();
  const Borrower& blocked = Borrow();
  blocked.lease.SetBusy(true);
  Advance(4min);
  used.lease.MarkUsed();
  Advance(1min);
  EXPECT_EQ(Evict().abandoned, 1);
  EXPECT_EQ(forgotten.lease->destroyed, DestroyReason::kAbandoned);
  blocked.lease.SetBusy(false);
  Advance(4min);
  EXPECT_EQ(Evict().abandoned, 1);
  EXPECT_EQ(blocked.lease->destroyed, std::nullopt);
  EXPECT_EQ(Stats().abandoned_count(), 2);
}

TEST_F(EvictionTest, ABorrowReclaimsOnlyWhenItsKeyIsExhausted) {
  Start({.max_total_per_key = 2, .remove_abandoned_on_maintenance = false},
        {.reclaims_abandoned = true});
  const Borrower& forgotten = Borrow();
  Advance(10min);
  Borrow();
  EXPECT_EQ(forgotten.lease->destroyed, std::nullopt);
  EXPECT_TRUE(Borrow().lease);
  EXPECT_EQ(forgotten.lease->destroyed, DestroyReason::kAbandoned);
}

TEST_F(EvictionTest, ReclaimingCanBeTurnedOff) {
  Start({.max_total_per_key = 1, .remove_abandoned_timeout = kOff}, {.reclaims_abandoned = true});
  Borrow();
  Advance(60min);
  EXPECT_TRUE(Borrow().waiting());
  pool_->SetOptions({.max_total_per_key = 1, .remove_abandoned_on_borrow = false});
  EXPECT_TRUE(Borrow().waiting());
}

}  // namespace
}  // namespace cistern::pool::test
