#include "tests/pipeline/simulation.h"

#include <array>
#include <iterator>
#include <utility>

#include "pool/failure.h"

namespace cistern::redis {

using pool::Failure;
using std::chrono::milliseconds;

PipelineSimulation::PipelineSimulation(std::uint64_t seed, Cases& cases, Tamper tamper)
    : random_(std::mt19937_64(seed)()), cases_(cases), tamper_(std::move(tamper)) {
  options_.max_wait = milliseconds(std::array{-1, 0, 30, 200}[random_() % 4]);
  options_.block_when_exhausted = !OneIn(4);
  submit_odds_ = std::array{3, 6, 20}[random_() % 3];
}

std::string PipelineSimulation::Run(std::uint64_t steps) {
  for (; steps > 0 && broken_rule_.empty(); --steps) {
    TakeRandomStep();
    ReturnFromBorrow();
    CheckThatNothingIsStuck();
  }
  suspended_ = false;
  for (int left = 100'000; left > 0 && !machine_.idle() && broken_rule_.empty(); --left) {
    now_ += milliseconds(1);
    MoveOn();
    ReturnFromBorrow();
    CheckThatNothingIsStuck();
  }
  Require(machine_.idle(), "all work ends");
  return broken_rule_;
}

void PipelineSimulation::TakeRandomStep() {
  if (OneIn(submit_odds_)) return Submit();
  if (OneIn(8)) return Disturb();
  MoveOn();
}

// The pool often answers inside the call, and then the borrow never waits.
void PipelineSimulation::ReturnFromBorrow() {
  while (std::exchange(just_borrowed_, false)) {
    if (suspended_ || OneIn(2)) {
      ++waits_unreported_;
    } else {
      AnswerBorrow();
    }
  }
}

// Delivers one kind of event, if it is due.
void PipelineSimulation::MoveOn() {
  switch (random_() % 8) {
    case 0:
      if (borrow_) AnswerBorrow();
      return;
    case 1:
      if (waits_unreported_ == 0) return;
      --waits_unreported_;
      return Apply(machine_.OnBorrowWaits());
    case 2:
      if (!lease_ || !std::exchange(lease_->write_due, false)) return;
      if (lease_->first_write && now_ - *lease_->first_write >= PipelineMachine::kLongestLease) {
        ++cases_["lease expired"];
      }
      return Apply(machine_.OnWriteTurn(health(), now_));
    case 3:
      if (!lease_ || !lease_->returning) return;
      lease_.reset();
      return Apply(machine_.OnLeaseReturned());
    case 4:
      if (sweep_at_ && now_ >= *sweep_at_) Sweep();
      return;
    default:
      if (in_flight_ == 0) return;
      --in_flight_;
      ++cases_[lease_->closed ? "cut in flight" : "answered"];
      return Apply(machine_.OnExchangeEnded());
  }
}

void PipelineSimulation::Submit() {
  const auto call = std::make_shared<CallContext>();
  if (OneIn(3)) call->deadline = now_ + milliseconds(random_() % 200);
  queued_[++last_id_] = {call, now_};
  Apply(machine_.Submit({std::make_shared<CommandBatch>(call), {last_id_}}, now_));
}

void PipelineSimulation::Disturb() {
  const auto roll = random_() % 16;
  if (roll < 10) {
    now_ += milliseconds(std::array{1, 10, 60}[random_() % 3]);
  } else if (roll < 12) {
    suspended_ = OneIn(4);
  } else if (roll < 13) {
    if (lease_) lease_->closed = true;
  } else if (!queued_.empty()) {
    std::next(queued_.begin(), static_cast<int>(random_() % queued_.size()))->second.call->Cancel();
  }
}

void PipelineSimulation::AnswerBorrow() {
  const auto refuse = [this](Failure failure) {
    ++cases_[pool::Name(failure)];
    RefuseBorrow(pool::FailureStatus(failure, "refused"));
  };
  if (borrow_->cancelled) return refuse(Failure::kCancelled);
  if (now_ >= borrow_->deadline) return refuse(Failure::kDeadline);
  // The key may also have been suspended just after the loan.
  if (suspended_ && !OneIn(8)) return OneIn(4) ? refuse(Failure::kSuspended) : void();
  if (OneIn(8)) return refuse(Failure::kExhausted);
  if (OneIn(50)) return refuse(OneIn(2) ? Failure::kTooManyWaiters : Failure::kClosed);
  if (OneIn(20)) {
    ++cases_["connect failed"];
    return RefuseBorrow(absl::UnavailableError("connection refused"));
  }
  borrow_.reset();
  lease_ = HeldLease{.closed = OneIn(30)};
  Actions actions = machine_.OnBorrowed(health(), now_);
  if (!actions.send.empty()) ++cases_["sent at once"];
  Require(actions.send.size() <= 1, "only a lone exchange is sent at once");
  Apply(std::move(actions));
}

void PipelineSimulation::RefuseBorrow(const absl::Status& status) {
  const std::optional<Failure> failure = pool::FailureOf(status);
  const bool may_wait = failure == Failure::kSuspended || failure == Failure::kDeadline ||
                        (failure == Failure::kExhausted && options_.block_when_exhausted);
  const auto waited_enough = [&](const Queued& queued) {
    return After(queued.since, options_.max_wait) <= now_ + PipelineMachine::kWaitSlack;
  };
  borrow_.reset();
  Apply(machine_.OnBorrowFailed(status, options_, now_), [&](const Queued& queued) {
    return failure != Failure::kCancelled && (!may_wait || waited_enough(queued));
  });
  if (failure == Failure::kCancelled || queued_.empty() || !borrow_) return;
  const Queued& oldest = queued_.begin()->second;
  Require(may_wait && !waited_enough(oldest) &&
              borrow_->deadline == After(oldest.since, options_.max_wait),
          "no exchange waits beyond max_wait");
}

void PipelineSimulation::Sweep() {
  const auto is_over = [this](const Queued& queued) { return queued.call->IsOver(now_); };
  sweep_at_.reset();
  Actions actions = machine_.OnSweep(now_);
  if (!actions.fail.empty()) ++cases_["swept out"];
  Apply(std::move(actions), is_over);
  for (const auto& [id, queued] : queued_)
    Require(!is_over(queued), "a sweep finds each ended call");
}

void PipelineSimulation::Apply(Actions actions, const Excuse& excuse) {
  if (tamper_) tamper_(actions);
  for (const Exchange& exchange : actions.send) CheckSend(exchange.indices[0]);
  for (const Exchange& exchange : actions.fail) {
    const auto queued = queued_.extract(exchange.indices[0]);
    Require(!queued.empty(), "an exchange has one result");
    Require(!actions.failure.ok() && excuse && queued && excuse(queued.mapped()),
            "an exchange fails only with cause");
  }
  if (actions.schedule_sweep) {
    Require(!sweep_at_, "one sweep is scheduled at a time");
    sweep_at_ = now_ + PipelineMachine::kSweepInterval;
  }
  Require(actions.send.empty() || (actions.next == PipelineMachine::Next::kWait &&
                                   actions.fail.empty() && !actions.schedule_sweep),
          "sending comes with no other action");
  CheckNext(actions);
}

void PipelineSimulation::CheckSend(std::uint32_t id) {
  Require(queued_.contains(id), "no exchange is sent twice");
  Require(!queued_.empty() && queued_.begin()->first == id, "exchanges are sent in order");
  queued_.erase(id);
  if (!lease_ || lease_->returning) return Require(false, "sending needs a lease");
  if (in_flight_++ > 0) ++cases_["pipelined"];
  lease_->first_write = lease_->first_write.value_or(now_);
  Require(!suspended_ && now_ - *lease_->first_write < PipelineMachine::kLongestLease &&
              (!lease_->closed || now_ == *lease_->first_write),
          "a suspended, old or cut lease takes no more");
}

void PipelineSimulation::CheckNext(const Actions& actions) {
  switch (actions.next) {
    case PipelineMachine::Next::kWait:
      return;
    case PipelineMachine::Next::kBorrow:
      Require(!borrow_ && !lease_, "there is one borrow or lease at a time");
      borrow_ = Borrow{actions.deadline};
      just_borrowed_ = true;
      return;
    case PipelineMachine::Next::kCancelBorrow:
      Require(borrow_ && queued_.empty(), "only a borrow for nobody is cancelled");
      if (borrow_) borrow_->cancelled = !OneIn(4);  // Its outcome may be decided already.
      return;
    case PipelineMachine::Next::kScheduleWrite:
      Require(lease_ && !lease_->returning && !lease_->write_due, "a write needs a lease");
      if (lease_) lease_->write_due = true;
      return;
    case PipelineMachine::Next::kReturnLease:
      Require(lease_ && !lease_->returning && !lease_->write_due && in_flight_ == 0,
              "a lease goes back only when drained");
      if (lease_) lease_->returning = true;
      return;
  }
}

void PipelineSimulation::CheckThatNothingIsStuck() {
  const bool lease_moves_on = lease_ && (lease_->write_due || lease_->returning);
  Require(!lease_ || lease_moves_on || in_flight_ > 0, "a drained lease goes back");
  Require(queued_.empty() || borrow_ || lease_, "each exchange gets a result");
  Require(queued_.empty() || lease_moves_on || sweep_at_ || waits_unreported_ > 0,
          "a stalled queue is swept");
  Require(machine_.idle() == (!borrow_ && !lease_), "it is idle just when it holds nothing");
}

void PipelineSimulation::Require(bool holds, std::string_view rule) {
  if (!holds && broken_rule_.empty()) broken_rule_ = rule;
}

}  // namespace cistern::redis
