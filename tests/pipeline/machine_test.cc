#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <chrono>
#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include "pool/failure.h"
#include "redis/pooling/pipeline_machine.h"

namespace cistern::redis {
namespace {

using pool::Failure;
using std::chrono::milliseconds;
using testing::ElementsAre;
using testing::IsEmpty;

class PipelineMachineTest : public testing::Test {
 protected:
  using Actions = PipelineMachine::Actions;
  using Next = PipelineMachine::Next;

  // The machine never looks at commands, so an exchange's one index serves as its name.
  Next Submit(std::uint32_t name) {
    calls_[name] = std::make_shared<CallContext>();
    return machine_.Submit({std::make_shared<CommandBatch>(calls_[name]), {name}}, now_).next;
  }
  static std::vector<int> Names(const PipelineMachine::Exchanges& exchanges) {
    std::vector<int> names;
    for (const Exchange& exchange : exchanges)
      names.push_back(static_cast<int>(exchange.indices[0]));
    return names;
  }
  // Leaves exchange 1 in flight on a new lease.
  void SendFirst() {
    ASSERT_EQ(Submit(1), Next::kBorrow);
    ASSERT_EQ(machine_.OnBorrowed({}, now_).next, Next::kScheduleWrite);
    ASSERT_THAT(Names(machine_.OnWriteTurn({}, now_).send), ElementsAre(1));
  }
  // Ends the last exchange in flight.
  Next Drain() {
    EXPECT_EQ(machine_.OnExchangeEnded().next, Next::kReturnLease);
    return machine_.OnLeaseReturned().next;
  }
  Actions Refuse(Failure failure) {
    return machine_.OnBorrowFailed(pool::FailureStatus(failure, "refused"), options_, now_);
  }
  void ExpectToWaitForTheNextLease(PipelineMachine::LeaseHealth health) {
    ASSERT_EQ(Submit(2), Next::kScheduleWrite);
    const Actions turn = machine_.OnWriteTurn(health, now_);
    EXPECT_THAT(turn.send, IsEmpty());
    EXPECT_TRUE(turn.schedule_sweep);
    EXPECT_EQ(Submit(3), Next::kWait);
    EXPECT_EQ(Drain(), Next::kBorrow);
    EXPECT_EQ(machine_.OnBorrowed({}, now_).next, Next::kScheduleWrite);
    EXPECT_THAT(Names(machine_.OnWriteTurn({}, now_).send), ElementsAre(2, 3));
  }

  TimePoint now_{std::chrono::hours(1)};
  pool::Options options_{.max_wait = milliseconds(100)};
  std::map<std::uint32_t, std::shared_ptr<CallContext>> calls_;
  PipelineMachine machine_;
};

TEST_F(PipelineMachineTest, BorrowsOnceWritesAllThatIsQueuedAndReturnsTheLease) {
  EXPECT_EQ(Submit(1), Next::kBorrow);
  EXPECT_EQ(Submit(2), Next::kWait);
  EXPECT_EQ(machine_.OnBorrowed({}, now_).next, Next::kScheduleWrite);
  EXPECT_EQ(Submit(3), Next::kWait);
  now_ += milliseconds(7);
  EXPECT_THAT(Names(machine_.OnWriteTurn({}, now_).send), ElementsAre(1, 2, 3));
  EXPECT_EQ(calls_[1]->pool_wait.load(), milliseconds(7));
  EXPECT_EQ(machine_.OnExchangeEnded().next, Next::kWait);
  EXPECT_EQ(machine_.OnExchangeEnded().next, Next::kWait);
  EXPECT_EQ(Drain(), Next::kWait);
  EXPECT_TRUE(machine_.idle());
}

TEST_F(PipelineMachineTest, KeepsTheLeaseForAScheduledWrite) {
  SendFirst();
  EXPECT_EQ(Submit(2), Next::kScheduleWrite);
  EXPECT_EQ(machine_.OnExchangeEnded().next, Next::kWait);
  EXPECT_THAT(Names(machine_.OnWriteTurn({}, now_).send), ElementsAre(2));
}

TEST_F(PipelineMachineTest, DoesNotBorrowWhileItsLeaseIsOnTheWayBack) {
  SendFirst();
  EXPECT_EQ(machine_.OnExchangeEnded().next, Next::kReturnLease);
  EXPECT_EQ(Submit(2), Next::kWait);
  EXPECT_EQ(machine_.OnLeaseReturned().next, Next::kBorrow);
}

TEST_F(PipelineMachineTest, SendsAtOnceOnlyWhileCallsComeOneAtATime) {
  SendFirst();
  Drain();
  Submit(2);
  EXPECT_THAT(Names(machine_.OnBorrowed({}, now_).send), ElementsAre(2));

  EXPECT_EQ(Submit(3), Next::kScheduleWrite);
  EXPECT_THAT(Names(machine_.OnWriteTurn({}, now_).send), ElementsAre(3));
  EXPECT_EQ(machine_.OnExchangeEnded().next, Next::kWait);
  Drain();
  Submit(4);
  EXPECT_EQ(machine_.OnBorrowed({}, now_).next, Next::kScheduleWrite);
}

TEST_F(PipelineMachineTest, AnOldLeaseTakesNoMore) {
  SendFirst();
  now_ += PipelineMachine::kLongestLease;
  ExpectToWaitForTheNextLease({});
}

TEST_F(PipelineMachineTest, AClosedConnectionTakesNoMore) {
  SendFirst();
  ExpectToWaitForTheNextLease({.closed = true});
}

TEST_F(PipelineMachineTest, ASuspendedKeyTakesNoMore) {
  SendFirst();
  ExpectToWaitForTheNextLease({.suspended = true});
}

TEST_F(PipelineMachineTest, AConnectionThatIsClosedFromTheStartFailsItsFirstWrite) {
  Submit(1);
  EXPECT_EQ(machine_.OnBorrowed({.closed = true}, now_).next, Next::kScheduleWrite);
  EXPECT_THAT(Names(machine_.OnWriteTurn({.closed = true}, now_).send), ElementsAre(1));
}

TEST_F(PipelineMachineTest, AFailedConnectFailsAllThatIsQueued) {
  Submit(1);
  Submit(2);
  const Actions actions = machine_.OnBorrowFailed(absl::UnavailableError("down"), options_, now_);
  EXPECT_THAT(Names(actions.fail), ElementsAre(1, 2));
  EXPECT_EQ(actions.failure.message(), "down");
  EXPECT_TRUE(machine_.idle());
}

TEST_F(PipelineMachineTest, EachExchangeHasItsOwnMaxWaitAndReadsThePoolsRefusal) {
  Submit(1);
  now_ += milliseconds(60);
  Submit(2);
  now_ += milliseconds(40);
  const Actions first = Refuse(Failure::kExhausted);
  EXPECT_THAT(Names(first.fail), ElementsAre(1));
  EXPECT_EQ(first.next, Next::kBorrow);
  EXPECT_EQ(first.deadline, now_ + milliseconds(60));

  now_ = first.deadline;
  const Actions second = Refuse(Failure::kDeadline);
  EXPECT_THAT(Names(second.fail), ElementsAre(2));
  EXPECT_EQ(pool::FailureOf(second.failure), Failure::kExhausted);
}

TEST_F(PipelineMachineTest, WithoutBlockingOnlyASuspensionIsWaitedFor) {
  options_.block_when_exhausted = false;
  Submit(1);
  EXPECT_THAT(Refuse(Failure::kSuspended).fail, IsEmpty());
  EXPECT_THAT(Names(Refuse(Failure::kExhausted).fail), ElementsAre(1));
}

TEST_F(PipelineMachineTest, SweepsOutCallsThatAreOverAndThenStopsBorrowing) {
  for (const int name : {1, 2, 3}) Submit(name);
  EXPECT_TRUE(machine_.OnBorrowWaits().schedule_sweep);
  calls_[2]->Cancel();
  const Actions first = machine_.OnSweep(now_);
  EXPECT_THAT(Names(first.fail), ElementsAre(2));
  EXPECT_EQ(ReasonOf(first.failure), Reason::kTimeout);
  EXPECT_EQ(first.next, Next::kWait);
  EXPECT_TRUE(first.schedule_sweep);

  calls_[1]->deadline = calls_[3]->deadline = now_;
  const Actions second = machine_.OnSweep(now_);
  EXPECT_THAT(Names(second.fail), ElementsAre(1, 3));
  EXPECT_EQ(second.next, Next::kCancelBorrow);
}

TEST_F(PipelineMachineTest, ACancelledBorrowFailsNoExchangeThatCameMeanwhile) {
  Submit(1);
  const Actions actions = Refuse(Failure::kCancelled);
  EXPECT_THAT(actions.fail, IsEmpty());
  EXPECT_EQ(actions.next, Next::kBorrow);
}

}  // namespace
}  // namespace cistern::redis
