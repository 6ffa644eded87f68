#include "redis/pooling/pipeline_machine.h"

#include <optional>
#include <utility>

#include "pool/failure.h"

namespace cistern::redis {

PipelineMachine::Actions PipelineMachine::Submit(Exchange exchange, TimePoint now) {
  queue_.Push({std::move(exchange), now});
  Actions actions;
  if (state_ == State::kIdle) {
    BorrowIfQueued(actions);
  } else if (state_ == State::kOpen && !std::exchange(write_scheduled_, true)) {
    actions.next = Next::kScheduleWrite;
  }
  return actions;
}

PipelineMachine::Actions PipelineMachine::OnBorrowWaits() {
  Actions actions;
  SweepWhileStalled(actions);
  return actions;
}

PipelineMachine::Actions PipelineMachine::OnBorrowed(LeaseHealth lease, TimePoint now) {
  const bool one_at_a_time = std::exchange(sent_on_lease_, 0) == 1 && queue_.size() == 1;
  state_ = State::kOpen;
  first_write_ = kNever;
  Actions actions;
  if (one_at_a_time && !lease.suspended) {
    SendQueued(now, actions);
  } else {
    write_scheduled_ = true;
    actions.next = Next::kScheduleWrite;
  }
  return actions;
}

// The pipeline waits in the pool once for all its exchanges, but each is owed its own max_wait.
PipelineMachine::Actions PipelineMachine::OnBorrowFailed(const absl::Status& status,
                                                         const pool::Options& options,
                                                         TimePoint now) {
  using pool::Failure;
  const std::optional<Failure> failure = pool::FailureOf(status);
  const bool waited = failure == Failure::kSuspended || failure == Failure::kDeadline ||
                      (failure == Failure::kExhausted && options.block_when_exhausted);
  // The deadline of a borrow is the machine's own, so the refusal before it is the cause.
  if (failure != Failure::kDeadline) last_refusal_ = status;
  const auto end_of_wait = [&] { return After(queue_[0].since, options.max_wait); };

  Actions actions;
  actions.failure = last_refusal_.ok() ? status : last_refusal_;
  while (!queue_.empty() && failure != Failure::kCancelled &&
         (!waited || end_of_wait() <= now + kWaitSlack)) {
    actions.fail.push_back(Dequeue(now));
  }
  BorrowIfQueued(actions);
  if (waited && !queue_.empty()) actions.deadline = end_of_wait();
  return actions;
}

PipelineMachine::Actions PipelineMachine::OnWriteTurn(LeaseHealth lease, TimePoint now) {
  write_scheduled_ = false;
  // Even a closed connection takes its first write, so that a node whose connections all close at
  // once fails its callers and does not make them wait.
  const bool spent =
      first_write_ != kNever && (lease.closed || now - first_write_ >= kLongestLease);
  Actions actions;
  if (spent || lease.suspended) {
    state_ = State::kDraining;
  } else {
    SendQueued(now, actions);
  }
  ReturnLeaseIfDrained(actions);
  SweepWhileStalled(actions);
  return actions;
}

PipelineMachine::Actions PipelineMachine::OnExchangeEnded() {
  --in_flight_;
  Actions actions;
  ReturnLeaseIfDrained(actions);
  return actions;
}

PipelineMachine::Actions PipelineMachine::OnLeaseReturned() {
  Actions actions;
  BorrowIfQueued(actions);
  return actions;
}

PipelineMachine::Actions PipelineMachine::OnSweep(TimePoint now) {
  sweep_scheduled_ = false;
  Actions actions;
  for (std::size_t left = queue_.size(); left > 0; --left) {
    if (queue_[0].exchange.batch->call->IsOver(now)) {
      actions.fail.push_back(Dequeue(now));
    } else {
      queue_.Push(queue_.Pop());
    }
  }
  if (!actions.fail.empty()) actions.failure = NeverSent();
  if (state_ == State::kBorrowing && queue_.empty()) actions.next = Next::kCancelBorrow;
  SweepWhileStalled(actions);
  return actions;
}

Exchange PipelineMachine::Dequeue(TimePoint now) {
  Queued queued = queue_.Pop();
  queued.exchange.batch->call->NotePoolWait(now - queued.since);
  return std::move(queued.exchange);
}

void PipelineMachine::SendQueued(TimePoint now, Actions& actions) {
  if (first_write_ == kNever) first_write_ = now;
  in_flight_ += queue_.size();
  sent_on_lease_ += queue_.size();
  actions.send.reserve(queue_.size());
  while (!queue_.empty()) actions.send.push_back(Dequeue(now));
}

void PipelineMachine::BorrowIfQueued(Actions& actions) {
  state_ = queue_.empty() ? State::kIdle : State::kBorrowing;
  if (!queue_.empty()) actions.next = Next::kBorrow;
}

void PipelineMachine::ReturnLeaseIfDrained(Actions& actions) {
  if (in_flight_ > 0 || write_scheduled_) return;
  state_ = State::kReturning;
  actions.next = Next::kReturnLease;
}

void PipelineMachine::SweepWhileStalled(Actions& actions) {
  const bool stalled = state_ == State::kBorrowing || state_ == State::kDraining;
  actions.schedule_sweep = stalled && !std::exchange(sweep_scheduled_, true);
}

}  // namespace cistern::redis
