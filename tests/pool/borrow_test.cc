#include <string>
#include <utility>
#include <vector>

#include "absl/strings/cord.h"
#include "tests/pool/fixture.h"

namespace cistern::pool::test {
namespace {

using BorrowTest = PoolTest;

TEST_F(BorrowTest, RunsEveryStepInOrder) {
  Start({.test_on_create = true, .test_on_borrow = true, .test_on_return = true});
  Borrow().lease.Reset();
  EXPECT_THAT(TakeCalls(), ElementsAre("make 1", "validate 1", "activate 1", "validate 1",
                                       "validate 1", "passivate 1"));
  EXPECT_EQ(Borrow().id(), 1);
  EXPECT_THAT(TakeCalls(), ElementsAre("activate 1", "validate 1"));
}

TEST_F(BorrowTest, SkipsStepsThatTheFactoryDoesNotNeed) {
  factory_.needs_steps = false;
  Start();
  Borrow().lease.Reset();
  EXPECT_EQ(Borrow().id(), 1);
  EXPECT_THAT(TakeCalls(), ElementsAre("make 1"));
}

TEST_F(BorrowTest, LendsNewestOrOldestFirst) {
  Start();
  AddIdle(3);
  EXPECT_EQ(Borrow().id(), 3);
  pool_->SetOptions({.lifo = false});
  EXPECT_EQ(Borrow().id(), 1);
}

TEST_F(BorrowTest, ServesALongQueueInOrderWithoutDeepRecursion) {
  constexpr int kWaiters = 20'000;
  Start({.max_total_per_key = 1, .max_waiters_per_key = kNoLimit});
  Borrower& holder = Borrow();
  int served = 0;
  for (int i = 0; i < kWaiters; ++i) {
    pool_->Borrow(kA, [&served, i](absl::StatusOr<Lease<Widget>> lease) {
      if (lease.ok() && served == i) ++served;
    });
  }
  holder.lease.Reset();
  EXPECT_EQ(served, kWaiters);
}

TEST_F(BorrowTest, ExhaustionGivesTheCountsTheLimitTheWaitAndTheOldestLease) {
  Start({.max_total_per_key = 2});
  Borrow();
  Advance(3s);
  Borrow();
  const Borrower& late = Borrow();
  Advance(1s);
  Borrow();
  Advance(1s);
  EXPECT_EQ(late.failure(), Failure::kExhausted);
  EXPECT_EQ(late.message(),
            "the pool is exhausted after waiting 2s: 2 active, 0 idle, 0 being made, 1 more "
            "waiting; max_total_per_key is 2; the oldest lease is 5s old");
  EXPECT_EQ(Stats().timeout_count, 1);
  EXPECT_EQ(Stats().failures(Failure::kExhausted), 1);
}

TEST_F(BorrowTest, WithoutBlockingFailsAtOnceButStillWaitsForItsOwnMake) {
  hold_ = {"make"};
  Start({.max_total = 1, .block_when_exhausted = false});
  const Borrower& first = Borrow();
  const Borrower& second = Borrow();
  EXPECT_EQ(second.failure(), Failure::kExhausted);
  EXPECT_THAT(second.message(), HasSubstr("max_total is 1"));
  EXPECT_EQ(Stats().timeout_count, 0);
  Advance(10s);
  factory_.Finish();
  EXPECT_EQ(first.id(), 1);
}

TEST_F(BorrowTest, WithoutBlockingOneBorrowerWaitsForEachObjectThatIsReturning) {
  Start({.max_total_per_key = 1, .block_when_exhausted = false, .test_on_return = true});
  hold_ = {"validate"};
  Borrow().lease.Reset();
  const Borrower& next = Borrow();
  EXPECT_TRUE(next.waiting());
  EXPECT_EQ(Borrow().failure(), Failure::kExhausted);
  hold_.clear();
  factory_.Finish();
  EXPECT_EQ(next.id(), 1);
}

TEST_F(BorrowTest, WithoutBlockingABorrowerWaitsForTheEvictorsTestUpToMaxWait) {
  Start({.max_total_per_key = 1, .block_when_exhausted = false});
  AddIdle(1);
  hold_ = {"validate"};
  pool_->RunEviction([](int) { return true; }, [](EvictionResult) {});
  const Borrower& early = Borrow();
  Advance(1s);
  EXPECT_TRUE(early.waiting());
  Advance(1s);
  EXPECT_EQ(early.failure(), Failure::kExhausted);
  const Borrower& late = Borrow();
  factory_.Finish(refused_);
  EXPECT_EQ(late.id(), 2);
}

TEST_F(BorrowTest, WithoutBlockingAReturningObjectMakesWayForOneOtherKey) {
  Start({.max_total = 1, .block_when_exhausted = false, .test_on_return = true});
  hold_ = {"validate"};
  Borrow(kA).lease.Reset();
  const Borrower& first = Borrow(kB);
  const Borrower& second = Borrow(kC);
  hold_.clear();
  factory_.Finish();
  EXPECT_EQ(first.id(), 2);
  EXPECT_EQ(second.failure(), Failure::kExhausted);
}

TEST_F(BorrowTest, BoundsTheQueue) {
  Start({.max_total_per_key = 1, .max_waiters_per_key = 1});
  Borrow();
  EXPECT_TRUE(Borrow().waiting());
  EXPECT_EQ(Borrow().failure(), Failure::kTooManyWaiters);
  EXPECT_EQ(Stats().waiters, 1);
}

TEST_F(BorrowTest, ADeadlineThatHasPassedMakesNothing) {
  Start();
  EXPECT_EQ(Borrow(kA, clock_.Now()).failure(), Failure::kDeadline);
  EXPECT_THAT(TakeCalls(), IsEmpty());
}

TEST_F(BorrowTest, ShortDeadlinesCauseOneMakeWhichGoesToTheNextBorrower) {
  hold_ = {"make"};
  Start();
  for (int i = 0; i < 50; ++i) {
    const Borrower& hasty = Borrow(kA, clock_.Now() + 1ms);
    Advance(1ms);
    ASSERT_EQ(hasty.failure(), Failure::kDeadline);
  }
  const Borrower& patient = Borrow();
  EXPECT_THAT(TakeCalls(), ElementsAre("make 1"));
  factory_.Finish();
  EXPECT_EQ(patient.id(), 1);
}

TEST_F(BorrowTest, AReturnBeatsASlowMake) {
  Start();
  Borrower& holder = Borrow();
  hold_ = {"make"};
  const Borrower& waiter = Borrow();
  holder.lease.Reset();
  EXPECT_EQ(waiter.id(), 1);
  factory_.Finish();
  EXPECT_THAT(IdleIds(), ElementsAre(2));
}

TEST_F(BorrowTest, AnOldObjectThatFailsIsReplacedUnseen) {
  Start({.test_on_borrow = true});
  AddIdle(3);
  fail_ = {"validate 3", "activate 2"};
  factory_.live[1]->broken = true;
  EXPECT_EQ(Borrow().id(), 4);
  EXPECT_THAT(TakeCalls(), ElementsAre("activate 3", "validate 3", "destroy 3 validation",
                                       "activate 2", "destroy 2 activation", "destroy 1 broken",
                                       "make 4", "activate 4", "validate 4"));
  EXPECT_EQ(Stats().destroyed_by_borrow_validation_count, 1);
}

TEST_F(BorrowTest, ABrokenObjectIsDestroyedOnReturn) {
  Start();
  Borrower& borrower = Borrow();
  TakeCalls();
  borrower.lease->broken = true;
  borrower.lease.Reset();
  EXPECT_THAT(TakeCalls(), ElementsAre("destroy 1 broken"));
}

TEST_F(BorrowTest, AnObjectThatIsBornBrokenEndsTheBorrow) {
  factory_.makes_broken = true;
  Start();
  EXPECT_TRUE(absl::IsUnavailable(Borrow().status));
  EXPECT_THAT(TakeCalls(), ElementsAre("make 1", "destroy 1 broken"));
}

TEST_F(BorrowTest, AFactorysStatusArrivesWhole) {
  absl::Status cause = absl::UnauthenticatedError("WRONGPASS");
  cause.SetPayload("reason", absl::Cord("auth"));
  hold_ = {"make"};
  Start();
  const Borrower& borrower = Borrow();
  factory_.Finish(cause);
  EXPECT_EQ(borrower.status, cause);
  EXPECT_EQ(borrower.failure(), std::nullopt);
  EXPECT_EQ(Stats().last_error, cause);
  EXPECT_EQ(Stats().last_error_time, clock_.Now());
  EXPECT_EQ(Stats().factory_failures, 1);
}

TEST_F(BorrowTest, BackOffGrowsToHalfASecond) {
  fail_ = {"make"};
  Start();
  std::vector<TimePoint> attempts;
  for (int i = 0; i < 3000; ++i) {
    ASSERT_EQ(Borrow().status, refused_);
    if (!TakeCalls().empty()) attempts.push_back(clock_.Now());
    Advance(1ms);
  }
  ASSERT_GE(attempts.size(), 10);
  Duration delay = 10ms;
  for (size_t i = 1; i < attempts.size(); ++i) {
    EXPECT_GE(attempts[i] - attempts[i - 1], delay / 2);
    EXPECT_LE(attempts[i] - attempts[i - 1], delay);
    delay = std::min<Duration>(2 * delay, 500ms);
  }
}

// A key that has failed, and whose next make will hang.
class ProbeTest : public PoolTest {
 protected:
  ProbeTest() {
    fail_ = {"make"};
    Start();
    Borrow();
    Advance(1s);
    fail_ = {};
    hold_ = {"make"};
  }
};

TEST_F(ProbeTest, AHangingProbeHoldsOthersOnlyBriefly) {
  const Borrower& prober = Borrow();
  const Borrower& early = Borrow();
  Advance(250ms);
  EXPECT_EQ(early.status, refused_);
  EXPECT_EQ(Borrow().status, refused_);
  EXPECT_TRUE(prober.waiting());
  EXPECT_EQ(factory_.held.size(), 1);
}

TEST_F(ProbeTest, ABurstAfterRecoverySeesNoOldError) {
  const Borrower& prober = Borrow();
  const Borrower& second = Borrow();
  hold_ = {};
  factory_.Finish();
  EXPECT_TRUE(prober.lease);
  EXPECT_TRUE(second.lease);
}

TEST_F(ProbeTest, ClearEndsTheBackOffAndDisownsMakesUnderWay) {
  const Borrower& borrower = Borrow();
  pool_->Clear(kA);
  hold_ = {};
  factory_.Finish(refused_);
  EXPECT_TRUE(borrower.lease);
}

TEST_F(ProbeTest, AFullPoolIsNotBlamedOnAnOldError) {
  pool_->SetOptions({.max_total = 1, .block_when_exhausted = false});
  Borrow(kB);
  const Borrower& borrower = Borrow(kA);
  EXPECT_EQ(borrower.failure(), Failure::kExhausted);
  EXPECT_THAT(borrower.message(), HasSubstr("last error: connection refused"));
}

TEST_F(BorrowTest, IdleObjectsMakeWayOldestFirst) {
  Start({.max_total = 8});
  AddIdle(1, kB);
  AddIdle(7, kA);
  EXPECT_EQ(Borrow(kC).id(), 9);
  EXPECT_THAT(TakeCalls(),
              ElementsAre("destroy 1 capacity", "destroy 2 capacity", "make 9", "activate 9"));
}

TEST_F(BorrowTest, ABusyKeyCannotStarveAnEmptyOne) {
  Start({.max_total = 1});
  Borrower& holder = Borrow(kA);
  const Borrower& other = Borrow(kB);
  const Borrower& same = Borrow(kA);
  holder.lease.Reset();
  EXPECT_TRUE(other.lease);
  EXPECT_TRUE(same.waiting());
}

TEST_F(BorrowTest, OverwritingALeaseReturnsItsObject) {
  Start();
  Borrower& first = Borrow();
  first.lease = std::move(Borrow().lease);
  EXPECT_EQ(first.id(), 2);
  EXPECT_THAT(IdleIds(), ElementsAre(1));
}

}  // namespace
}  // namespace cistern::pool::test
