// Faults that commons-pool has had, each named for its tickets in Apache's POOL tracker.

#include <type_traits>
#include <utility>
#include <vector>

#include "tests/pool/fixture.h"

namespace cistern::pool::test {
namespace {

using KnownBugTest = PoolTest;

TEST_F(KnownBugTest, Pool240And424EveryFreedSlotWakesAWaiter) {
  Start({.max_total_per_key = 1, .test_on_return = true});
  fail_ = {"validate 2", "passivate 3"};
  Borrower& first = Borrow();
  Borrower& second = Borrow();
  Borrower& third = Borrow();
  const Borrower& fourth = Borrow();
  std::move(first.lease).Invalidate();
  EXPECT_EQ(second.id(), 2);
  second.lease.Reset();
  EXPECT_EQ(third.id(), 3);
  third.lease.Reset();
  EXPECT_EQ(fourth.id(), 4);
}

TEST_F(KnownBugTest, Pool401InvalidatingOneKeyServesAnother) {
  Start({.max_total = 1});
  Borrower& holder = Borrow(kA);
  const Borrower& waiter = Borrow(kB);
  std::move(holder.lease).Invalidate();
  EXPECT_TRUE(waiter.lease);
}

TEST_F(KnownBugTest, Pool391SlotsFreedByClearingServeWaitersInOrderOfArrival) {
  Start({.max_total = 2});
  Borrower& holder = Borrow(kA);
  Borrow(kA);
  const Borrower& first = Borrow(kC);
  const Borrower& second = Borrow(kB);
  const Borrower& third = Borrow(kB);
  pool_->Clear(kA);
  holder.lease.Reset();
  EXPECT_TRUE(first.lease);
  EXPECT_TRUE(second.waiting());
  pool_->Revoke(kA);
  EXPECT_TRUE(second.lease);
  EXPECT_TRUE(third.waiting());
}

TEST_F(KnownBugTest, Pool310MoreKeysThanSlotsAllFinish) {
  Start({.max_total = 2, .max_idle_per_key = 0});
  std::vector<Borrower*> borrowers;
  for (int key = 10; key < 20; ++key) {
    pool_->AddKey(key);
    borrowers.push_back(&Borrow(key));
  }
  for (Borrower* borrower : borrowers) {
    EXPECT_TRUE(borrower->lease);
    borrower->lease.Reset();
  }
}

TEST_F(KnownBugTest, Pool356And376WithNoIdleRoomAReturnIsHandedOver) {
  Start({.max_total_per_key = 1, .max_idle_per_key = 0, .min_idle_per_key = 1});
  Borrower& holder = Borrow();
  Borrower& waiter = Borrow();
  holder.lease.Reset();
  EXPECT_EQ(waiter.id(), 1);
  waiter.lease.Reset();
  Evict();
  EXPECT_THAT(factory_.live, IsEmpty());
}

TEST_F(KnownBugTest, Pool303And407WhenMakesFailAllHearOfItAndThePoolRecovers) {
  hold_ = {"make"};
  Start({.max_total_per_key = 2});
  const std::vector borrowers = {&Borrow(), &Borrow(), &Borrow(), &Borrow(), &Borrow()};
  factory_.Finish(refused_);
  factory_.Finish(refused_);
  for (const Borrower* borrower : borrowers) EXPECT_EQ(borrower->status, refused_);
  hold_ = {};
  Advance(500ms);
  EXPECT_TRUE(Borrow().lease);
}

TEST_F(KnownBugTest, Pool243And336AFailedMakeFreesItsSlot) {
  Start({.max_total = 1, .max_total_per_key = 1});
  fail_ = {"make 1"};
  EXPECT_EQ(Borrow(kA).status, refused_);
  EXPECT_EQ(Stats(kA).making, 0);
  EXPECT_TRUE(Borrow(kB).lease);
}

TEST_F(KnownBugTest, Pool347And420TimeBehindASlowMakeCounts) {
  hold_ = {"make"};
  Start({.max_total_per_key = 1});
  const Borrower& first = Borrow(kA, clock_.Now() + 3s);
  const Borrower& second = Borrow();
  Advance(2s);
  EXPECT_EQ(second.failure(), Failure::kExhausted);
  EXPECT_TRUE(first.waiting());
  Advance(1s);
  EXPECT_EQ(first.failure(), Failure::kDeadline);
}

TEST_F(KnownBugTest, Pool418SpuriousWakeUpsDoNotMoveTheEndOfAWait) {
  Start({.max_total_per_key = 0, .max_wait = 100ms});
  const Borrower& waiter = Borrow();
  for (int i = 0; i < 100; ++i) {
    pool_->Tick();
    ASSERT_TRUE(waiter.waiting());
    Advance(1ms);
  }
  EXPECT_EQ(waiter.failure(), Failure::kExhausted);
}

TEST_F(KnownBugTest, Pool144And162AGrantThatRacesACancelIsPassedOn) {
  Start({.max_total_per_key = 1});
  AddIdle(1);
  hold_ = {"activate"};
  const Borrower& cancelled = Borrow();
  Borrower& next = Borrow();
  pool_->Cancel(cancelled.ticket);
  EXPECT_EQ(cancelled.failure(), Failure::kCancelled);
  factory_.Finish();
  pool_->Cancel(next.ticket);
  EXPECT_EQ(next.id(), 1);

  next.lease.Reset();
  pool_->Cancel(Borrow().ticket);
  factory_.Finish();
  EXPECT_THAT(IdleIds(), ElementsAre(1));
}

TEST_F(KnownBugTest, Pool146AWaiterOnAFullKeyBlocksNoOther) {
  Start({.max_total = 2, .max_total_per_key = 1});
  Borrow(kA);
  EXPECT_TRUE(Borrow(kA).waiting());
  EXPECT_TRUE(Borrow(kB).lease);
}

TEST_F(KnownBugTest, Pool287AnObjectUnderTestGoesToTheWaiterAfterwards) {
  Start({.max_total_per_key = 1});
  AddIdle(1);
  hold_ = {"validate"};
  Evict();
  const Borrower& waiter = Borrow();
  EXPECT_TRUE(waiter.waiting());
  factory_.Finish();
  EXPECT_EQ(waiter.id(), 1);
}

TEST_F(KnownBugTest, Pool180And326And411AKeyOutlivesItsLastObject) {
  Start({.max_total_per_key = 1});
  AddIdle(1);
  pool_->Clear(kA);
  hold_ = {"make"};
  Borrower& first = Borrow();
  Evict();
  const Borrower& second = Borrow();
  ASSERT_EQ(factory_.held.size(), 1);
  factory_.Finish();
  first.lease.Reset();
  EXPECT_EQ(second.id(), 2);
  EXPECT_EQ(Stats().created_count, 2);
}

TEST_F(KnownBugTest, Pool248And285AnObjectCannotBeReturnedTwice) {
  static_assert(!std::is_copy_constructible_v<Lease<Widget>>);
  Start({.test_on_return = true});
  Borrower& borrower = Borrow();
  TakeCalls();
  borrower.lease.Reset();
  borrower.lease.Reset();
  std::move(borrower.lease).Invalidate();
  EXPECT_THAT(TakeCalls(), ElementsAre("validate 1", "passivate 1"));
  EXPECT_EQ(Stats().returned_count, 1);
}

TEST_F(KnownBugTest, Pool231And419RacingInvalidationsDestroyOnce) {
  Start();
  Borrower& twice = Borrow();
  Borrower& returning = Borrow();
  TakeCalls();
  EXPECT_TRUE(pool_->Invalidate(1, DestroyReason::kInvalidated));
  EXPECT_FALSE(pool_->Invalidate(1, DestroyReason::kInvalidated));
  std::move(twice.lease).Invalidate();
  hold_ = {"passivate"};
  returning.lease.Reset();
  EXPECT_TRUE(pool_->Invalidate(2, DestroyReason::kInvalidated));
  factory_.Finish();
  EXPECT_THAT(TakeCalls(),
              ElementsAre("destroy 1 invalidated", "passivate 2", "destroy 2 invalidated"));
}

TEST_F(KnownBugTest, Pool189CloseFailsEveryWaiter) {
  Start({.max_total = 0, .max_wait = kOff});
  const std::vector waiters = {&Borrow(kA), &Borrow(kA), &Borrow(kB)};
  pool_->Close();
  for (const Borrower* waiter : waiters) EXPECT_EQ(waiter->failure(), Failure::kClosed);
  EXPECT_EQ(Borrow().failure(), Failure::kClosed);
  EXPECT_FALSE(pool_->AddKey(7));
}

TEST_F(KnownBugTest, Pool263NothingStaysIdleAfterClose) {
  Start();
  AddIdle(3);
  Borrower& late = Borrow();
  hold_ = {"passivate", "make"};
  Borrow().lease.Reset();
  Borrow(kB);
  pool_->Close();
  factory_.Finish();
  factory_.Finish();
  late.lease.Reset();
  EXPECT_THAT(factory_.live, IsEmpty());
  EXPECT_EQ(Stats(kA).destroyed(DestroyReason::kClosed), 3);
  EXPECT_EQ(Stats(kB).destroyed(DestroyReason::kClosed), 1);
}

TEST_F(KnownBugTest, Pool396TheEvictorSurvivesAFailedTest) {
  Start();
  AddIdle(3);
  fail_ = {"validate 1", "validate 2"};
  Advance(30s);
  EXPECT_THAT(IdleIds(), ElementsAre(3));
  fail_ = {"validate"};
  Advance(30s);
  EXPECT_EQ(Stats().destroyed_by_evictor_count, 3);
}

TEST_F(KnownBugTest, Pool86And145TheEvictorVisitsEachObjectOnceOldestFirst) {
  factory_.needs_steps = false;
  Start();
  AddIdle(3);
  for (const bool lifo : {true, false}) {
    pool_->SetOptions({.lifo = lifo, .num_tests_per_eviction_run = 100});
    Evict();
    EXPECT_THAT(TakeCalls(), ElementsAre("validate 1", "validate 2", "validate 3"));
  }
}

TEST_F(KnownBugTest, Pool152And361EveryNewObjectIsTestedAndAFailureIsPrompt) {
  fail_ = {"validate"};
  Start({.test_on_create = true});
  EXPECT_EQ(Borrow(kA).status, refused_);
  EXPECT_EQ(AddObjects(1, kB).status(), refused_);
  pool_->SetOptions({.min_idle_per_key = 1, .test_on_create = true});
  for (const int key : {kA, kB, kC}) {
    EXPECT_EQ(Stats(key).destroyed(DestroyReason::kValidation), 1);
  }
  Advance(1s);
  pool_->SetOptions({.test_on_borrow = true});
  EXPECT_EQ(Borrow(kA).status, refused_);
  EXPECT_THAT(factory_.live, IsEmpty());
}

TEST_F(KnownBugTest, Pool425And426And427RacingAddsKeepToEveryLimit) {
  hold_ = {"make"};
  for (const auto field :
       {&Options::max_idle_per_key, &Options::max_total_per_key, &Options::max_total}) {
    for (const int limit : {-1, 0, 1}) {
      Options options;
      options.*field = limit;
      Start(options);
      AddObjects(2).IgnoreError();
      AddObjects(2).IgnoreError();
      while (!factory_.held.empty()) factory_.Finish();
      EXPECT_EQ(Stats().created_count, limit < 0 ? 4 : limit);
      EXPECT_EQ(Stats().destroyed_count, 0);
    }
  }
}

TEST_F(KnownBugTest, Pool93And108NoFactoryCallHoldsTheLock) {
  Start({.test_on_borrow = true});
  int calls = 0;
  factory_.on_call = [&](const FakeFactory::Call&) {
    // Would deadlock under the lock.
    calls += pool_->Stats().empty() ? 0 : 1;
    return absl::OkStatus();
  };
  Borrow().lease.Reset();
  pool_->Clear(kA);
  EXPECT_EQ(calls, 5);
}

}  // namespace
}  // namespace cistern::pool::test
