#include <map>
#include <random>

#include "tests/pool/fixture.h"

namespace cistern::pool::test {
namespace {

// With factory steps on each borrow, and without: the pool has a path for each.
class AffinityTest : public PoolTest, public ::testing::WithParamInterface<bool> {
 protected:
  AffinityTest() { factory_.needs_steps = GetParam(); }

  Borrower& BorrowFor(Affinity affinity) { return Borrow(kA, kNever, affinity); }
  // The affinity of the object that a short loan gets.
  Affinity Visit(Affinity affinity) {
    const Lease<Widget> lease = std::move(BorrowFor(affinity).lease);
    return lease->affinity;
  }
};

INSTANTIATE_TEST_SUITE_P(FactorySteps, AffinityTest, ::testing::Bool());

TEST_P(AffinityTest, ABorrowerTakesAnothersObjectOnceAndThenHasItsOwn) {
  Start();
  EXPECT_EQ(Visit(1), 1);
  EXPECT_EQ(Visit(2), 1);
  for (const Affinity affinity : {2, 1, 1, 2}) EXPECT_EQ(Visit(affinity), affinity);
  EXPECT_EQ(Stats().created_count, 2);
}

TEST_P(AffinityTest, ItNeverWaitsForItsOwnNorHasTwoMade) {
  Start();
  Visit(1);
  hold_ = {"make"};
  EXPECT_EQ(Visit(2), 1);
  EXPECT_EQ(Visit(2), 1);
  EXPECT_EQ(Stats().making, 1);
  factory_.Finish();
  EXPECT_EQ(Visit(2), 2);
}

TEST_P(AffinityTest, NoObjectIsMadeBeyondAnyLimit) {
  Start();
  for (const Options& options :
       {Options{.max_total = 2}, Options{.max_total_per_key = 2}, Options{.max_idle_per_key = 2}}) {
    pool_->SetOptions(options);
    for (int turn = 0; turn < 10; ++turn) Visit(turn % 5);
    EXPECT_EQ(Stats().created_count, 2);
    EXPECT_EQ(Stats().destroyed_count, 0);
  }
}

TEST_P(AffinityTest, NoObjectIsMadeAfterOneHasFailed) {
  Start();
  Visit(1);
  fail_ = {"make"};
  EXPECT_EQ(Visit(2), 1);
  fail_.clear();
  EXPECT_EQ(Visit(2), 1);
  EXPECT_EQ(Stats().created_count, 1);
}

TEST_P(AffinityTest, AnObjectWithNoneSuitsEveryBorrower) {
  Start();
  AddIdle(1);
  EXPECT_EQ(Visit(1), kNoAffinity);
  EXPECT_EQ(Stats().created_count, 1);
}

TEST_P(AffinityTest, TheOrderOfLendingHoldsAmongTheObjectsThatSuit) {
  Start({.lifo = false});
  Borrower& first = BorrowFor(1);
  Borrower& second = BorrowFor(2);
  Borrower& third = BorrowFor(2);
  for (Borrower* borrower : {&first, &second, &third}) borrower->lease.Reset();
  EXPECT_EQ(BorrowFor(2).id(), 2);
  pool_->SetOptions({.lifo = true});
  EXPECT_EQ(BorrowFor(1).id(), 1);
}

TEST_P(AffinityTest, BorrowersThatOverlapEndWithOneObjectEach) {
  constexpr int kBorrowers = 8;
  Start();
  hold_ = {"make"};
  std::minstd_rand random(1);
  std::map<Affinity, Borrower*> latest;
  for (int turn = 0; turn < 400; ++turn) {
    const auto affinity = static_cast<Affinity>(random() % kBorrowers);
    Borrower*& borrower = latest[affinity];
    if (borrower != nullptr && borrower->lease) {
      borrower->lease.Reset();
    } else if (borrower == nullptr || !borrower->waiting()) {
      borrower = &BorrowFor(affinity);
    }
    if (!factory_.held.empty() && random() % 8 == 0) factory_.Finish({}, factory_.held.size() - 1);
  }
  ASSERT_THAT(factory_.held, IsEmpty());
  for (const auto& [affinity, borrower] : latest) borrower->lease.Reset();
  for (Affinity affinity = 0; affinity < kBorrowers; ++affinity) {
    EXPECT_EQ(Visit(affinity), affinity);
  }
  EXPECT_EQ(Stats().created_count, kBorrowers);
}

}  // namespace
}  // namespace cistern::pool::test
