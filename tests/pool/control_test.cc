#include <memory>
#include <vector>

#include "tests/pool/fixture.h"

namespace cistern::pool::test {
namespace {

using ControlTest = PoolTest;

TEST_F(ControlTest, ARaisedLimitServesWaitersAtOnce) {
  Start({.max_total = 1});
  Borrow(kA);
  const Borrower& waiter = Borrow(kB);
  pool_->SetOptions({.max_total = 2});
  EXPECT_TRUE(waiter.lease);
}

TEST_F(ControlTest, ALoweredLimitDrains) {
  Start();
  AddIdle(4);
  Borrower& first = Borrow();
  Borrower& second = Borrow();
  pool_->SetOptions({.max_total_per_key = 1});
  EXPECT_THAT(IdleIds(), IsEmpty());
  const Borrower& waiter = Borrow();
  first.lease.Reset();
  EXPECT_TRUE(waiter.waiting());
  second.lease.Reset();
  EXPECT_EQ(waiter.id(), 3);
  EXPECT_EQ(Stats().destroyed(DestroyReason::kSurplus), 3);
}

TEST_F(ControlTest, ALoweredTotalTakesTheOldestIdleObjectsOfAnyKey) {
  Start();
  AddIdle(2, kB);
  AddIdle(2, kA);
  pool_->SetOptions({.max_total = 1});
  EXPECT_THAT(IdleIds(), ElementsAre(4));
}

TEST_F(ControlTest, AGroupKeepsItsOwnOptionsUntilRemoved) {
  Start();
  pool_->SetGroupOptions("small", {.max_total_per_key = 1});
  pool_->AddKey(7, {.group = "small"});
  pool_->SetOptions({.max_total_per_key = 5});
  EXPECT_EQ(Stats(7).max, 1);
  EXPECT_EQ(Stats(kA).max, 5);
  pool_->RemoveGroup("small");
  EXPECT_EQ(Stats(7).max, 5);
}

TEST_F(ControlTest, ClearTakesIdleObjectsNowAndLentOnesOnReturn) {
  Start();
  AddIdle(3);
  Borrower& holder = Borrow();
  const ClearResult result = pool_->Clear(kA);
  EXPECT_EQ(result.destroyed, 2);
  EXPECT_EQ(result.marked, 1);
  EXPECT_EQ(holder.lease->destroyed, std::nullopt);
  holder.lease.Reset();
  EXPECT_EQ(Stats().destroyed(DestroyReason::kCleared), 3);
}

TEST_F(ControlTest, AnObjectBegunBeforeAClearIsNeverLent) {
  hold_ = {"make"};
  Start();
  const Borrower& borrower = Borrow();
  pool_->Clear(kA);
  hold_ = {};
  factory_.Finish();
  EXPECT_EQ(borrower.id(), 2);
}

TEST_F(ControlTest, RevokeDestroysLentObjectsButNotTheirMemory) {
  Start();
  Borrower& holder = Borrow();
  EXPECT_EQ(pool_->Revoke(kA).destroyed, 1);
  EXPECT_EQ(holder.lease->destroyed, DestroyReason::kRevoked);
  TakeCalls();
  holder.lease.Reset();
  EXPECT_THAT(TakeCalls(), IsEmpty());
  EXPECT_EQ(Stats().active, 0);
}

TEST_F(ControlTest, ARemovedKeyFailsWaitersAndHoldsItsSlotsUntilTheyReturn) {
  Start({.max_total = 1});
  Borrower& holder = Borrow(kA);
  const Borrower& same = Borrow(kA);
  const Borrower& other = Borrow(kB);
  pool_->RemoveKey(kA);
  EXPECT_EQ(same.failure(), Failure::kClosed);
  EXPECT_EQ(Borrow(kA).failure(), Failure::kClosed);
  EXPECT_EQ(pool_->Stats().size(), 2);
  EXPECT_TRUE(other.waiting());
  holder.lease.Reset();
  EXPECT_TRUE(other.lease);
}

TEST_F(ControlTest, ASuspendedKeyQueuesUpToMaxWait) {
  Start({.block_when_exhausted = false});
  AddIdle(1);
  pool_->Suspend(kA);
  const Borrower& early = Borrow();
  Advance(1s);
  const Borrower& late = Borrow();
  EXPECT_TRUE(Borrow(kB).lease);
  Advance(1s);
  EXPECT_EQ(early.failure(), Failure::kSuspended);
  EXPECT_TRUE(Stats().suspended);
  pool_->Resume(kA);
  EXPECT_EQ(late.id(), 1);
}

TEST_F(ControlTest, LeasesAndNewKeysLearnOfASuspension) {
  Start();
  const Borrower& holder = Borrow();
  EXPECT_FALSE(holder.lease.suspended());
  pool_->Suspend(kA);
  EXPECT_TRUE(holder.lease.suspended());

  pool_->SuspendNewKeys("", [](int key) { return key != 8; });
  pool_->AddKey(7);
  pool_->AddKey(8);
  EXPECT_TRUE(Stats(7).suspended);
  EXPECT_FALSE(Stats(8).suspended);
  EXPECT_FALSE(Stats(kB).suspended);
}

TEST_F(ControlTest, AddObjectsReportsWhatItAddedOrWhyItCouldNot) {
  Start({.max_total_per_key = 3});
  fail_ = {"make 1", "make 3"};
  EXPECT_EQ(AddObjects(2).status(), refused_);
  EXPECT_EQ(AddObjects(2).value_or(-1), 1);
  EXPECT_EQ(AddObjects(9).value_or(-1), 2);
  EXPECT_EQ(FailureOf(AddObjects(1, 99).status()), Failure::kClosed);
}

TEST_F(ControlTest, LeasesAndStepsMayOutliveThePool) {
  Start();
  Borrower& holder = Borrow();
  hold_ = {"activate"};
  Borrow();
  hold_ = {"make"};
  Borrow();
  pool_.reset();
  EXPECT_EQ(holder.lease->destroyed, DestroyReason::kClosed);
  TakeCalls();
  holder.lease.MarkUsed();
  holder.lease.Reset();
  factory_.Finish();
  factory_.Finish();
  EXPECT_THAT(TakeCalls(), IsEmpty());
  // The pool kept no reference to the object that came too late.
  EXPECT_EQ(factory_.live.extract(3).mapped().use_count(), 1);
}

TEST_F(ControlTest, KeepsTimesAndCounts) {
  hold_ = {"make"};
  Start();
  Borrower& first = Borrow();
  Advance(1s);
  factory_.Finish();
  Advance(4s);
  first.lease.Reset();
  const TimePoint returned = clock_.Now();
  Advance(6s);
  const Borrower& second = Borrow();
  Advance(2s);
  second.lease.MarkUsed();

  const KeyStats stats = Stats();
  EXPECT_EQ(stats.borrowed_count, 2);
  EXPECT_EQ(stats.returned_count, 1);
  EXPECT_EQ(stats.oldest_lease_age, 2s);
  EXPECT_EQ(stats.mean_active_time(), 4s);
  EXPECT_EQ(stats.mean_idle_time(), 3s);
  EXPECT_EQ(stats.mean_borrow_wait(), 500ms);
  EXPECT_EQ(stats.max_borrow_wait, 1s);
  EXPECT_EQ(stats.connect_seconds.sum, 1);

  const WidgetPool::ObjectInfo object = pool_->ListObjects().at(0);
  EXPECT_EQ(object.state, ObjectState::kAllocated);
  EXPECT_EQ(object.create_time, returned - 4s);
  EXPECT_EQ(object.last_return_time, returned);
  EXPECT_EQ(object.last_borrow_time, returned + 6s);
  EXPECT_EQ(object.last_use_time, returned + 8s);
  EXPECT_EQ(object.borrowed_count, 2);
  EXPECT_EQ(object.object, second.lease.shared());
}

TEST_F(ControlTest, StatsOfKeysAddUp) {
  Start({.max_total_per_key = 3});
  Borrow(kA);
  Advance(1s);
  Borrow(kB);
  fail_ = {"make"};
  Borrow(kC);
  KeyStats total;
  for (const WidgetPool::KeyInfo& info : pool_->Stats()) total += info.stats;
  EXPECT_EQ(total.active, 2);
  EXPECT_EQ(total.max, 9);
  EXPECT_EQ(total.oldest_lease_age, 1s);
  EXPECT_EQ(total.borrow_wait_seconds.counts.at(0), 2);
  EXPECT_EQ(total.last_error, refused_);
  EXPECT_EQ((total += KeyStats{.max = kNoLimit}).max, kNoLimit);
}

TEST(OptionsTest, NamesTheFieldThatIsOutOfRange) {
  EXPECT_TRUE(Validate({.num_tests_per_eviction_run = -3}).ok());
  EXPECT_EQ(Validate({.max_idle_per_key = -2}).message(),
            "max_idle_per_key is -2; use -1 for no limit");
}

TEST(HistogramTest, BoundsAreInclusiveAndTheLastBucketOverflows) {
  static constexpr auto kBounds = std::to_array({1.0, 2.0});
  Histogram histogram(kBounds);
  for (const double value : {0.5, 1.0, 7.0}) histogram.Observe(value);
  histogram.Observe(1500ms);
  HistogramSnapshot twice;
  twice += histogram.Snapshot();
  twice += histogram.Snapshot();
  EXPECT_THAT(twice.counts, ElementsAre(4, 2, 2));
  EXPECT_EQ(twice.count, 8);
  EXPECT_EQ(twice.sum, 20);
}

}  // namespace
}  // namespace cistern::pool::test
