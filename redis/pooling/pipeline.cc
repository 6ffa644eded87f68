#include "redis/pooling/pipeline.h"

#include <algorithm>
#include <utility>

namespace cistern::redis {
namespace {

constexpr std::int64_t kBackedUpCommands = 16384;
constexpr std::int64_t kBackedUpBytes = std::int64_t{8} << 20;

}  // namespace

bool Pipeline::backed_up() const {
  return pending_commands_ >= kBackedUpCommands || pending_bytes_ >= kBackedUpBytes;
}

void Pipeline::Submit(Exchange exchange) {
  CountPending(exchange, +1);
  const TimePoint now = Now();
  mutex_.Lock();
  Perform(machine_.Submit(std::move(exchange), now));
}

// Does all but `send`. The pool and the exchanges' callbacks may call back in, so it unlocks first.
void Pipeline::Perform(Actions actions) {
  using Next = PipelineMachine::Next;
  const pool::BorrowTicket ticket = ticket_;
  Loop* const write_loop = actions.next == Next::kScheduleWrite ? &lease_->loop() : nullptr;
  Lease drained = actions.next == Next::kReturnLease ? std::move(lease_) : Lease();
  mutex_.Unlock();

  if (actions.schedule_sweep) {
    loop_.PostAfter(PipelineMachine::kSweepInterval, weak_from_this(), &Pipeline::OnSweep);
  }
  switch (actions.next) {
    case Next::kWait:
      break;
    case Next::kBorrow:
      Borrow(actions.deadline);
      break;
    case Next::kCancelBorrow:
      runtime_.pool().Cancel(ticket);
      break;
    case Next::kScheduleWrite:
      write_loop->Post([self = shared_from_this()] { self->OnWriteTurn(); });
      break;
    case Next::kReturnLease:
      drained.Reset();
      mutex_.Lock();
      Perform(machine_.OnLeaseReturned());
      break;
  }
  for (Exchange& exchange : actions.fail) {
    CountPending(exchange, -1);
    exchange.Fail(actions.failure, Command::Progress::kNoConnection);
  }
}

void Pipeline::Borrow(TimePoint deadline) {
  auto on_outcome = [self = shared_from_this()](absl::StatusOr<Lease> lease) {
    lease.ok() ? self->OnBorrowed(*std::move(lease)) : self->OnBorrowFailed(lease.status());
  };
  const pool::BorrowTicket ticket =
      runtime_.pool().Borrow(key_, std::move(on_outcome), deadline, AffinityFor(loop_));
  if (ticket == pool::BorrowTicket()) return;
  mutex_.Lock();
  ticket_ = std::max(ticket_, ticket);  // Another thread may have begun the next borrow by now.
  Perform(machine_.OnBorrowWaits());
}

void Pipeline::OnBorrowed(Lease lease) {
  const TimePoint now = Now();
  mutex_.Lock();
  lease_ = std::move(lease);
  Actions actions = machine_.OnBorrowed(HealthOfLease(), now);
  if (actions.send.empty()) return Perform(std::move(actions));

  // A lone exchange. The connection gets it under the lock, so that no later one can overtake it.
  Exchange& exchange = actions.send.front();
  exchange.carrier = shared_from_this();
  const std::shared_ptr<Connection> connection = lease_.shared();
  DirectWriter::Bytes bytes;
  const bool direct = connection->BeginDirectWrite(exchange, now, bytes);
  if (!direct) connection->Send(std::move(exchange));
  mutex_.Unlock();
  if (direct) connection->FinishDirectWrite(bytes);
}

void Pipeline::OnBorrowFailed(const absl::Status& status) {
  const auto tuning = key_.endpoint->profile->tuning.Get();
  const TimePoint now = Now();
  mutex_.Lock();
  Actions actions = machine_.OnBorrowFailed(status, tuning->pool, now);
  actions.failure = runtime_.ExplainBorrowFailure(actions.failure);
  // Borrows that fail inline must not grow the stack.
  if (std::exchange(actions.next, PipelineMachine::Next::kWait) == PipelineMachine::Next::kBorrow) {
    loop_.Post([self = shared_from_this(), until = actions.deadline] { self->Borrow(until); });
  }
  Perform(std::move(actions));
}

void Pipeline::OnWriteTurn() {
  const TimePoint now = Now();
  mutex_.Lock();
  Actions actions = machine_.OnWriteTurn(HealthOfLease(), now);
  if (actions.send.empty()) return Perform(std::move(actions));

  const std::shared_ptr<Connection> connection = lease_.shared();
  mutex_.Unlock();
  for (Exchange& exchange : actions.send) {
    exchange.carrier = shared_from_this();
    connection->Enqueue(std::move(exchange));
  }
  connection->Flush();
}

// Runs before the exchange's `done`, so a caller who has its answer finds the counts settled.
void Pipeline::OnEnded(const Exchange& exchange) {
  LargeKeys& large_keys = key_.endpoint->large_keys;
  if (cargo_ == Cargo::kLarge) large_keys.ForgetSmall(exchange);
  large_keys.NoteLarge(exchange);
  CountPending(exchange, -1);
  mutex_.Lock();
  Perform(machine_.OnExchangeEnded());
}

void Pipeline::OnSweep() {
  const TimePoint now = Now();
  mutex_.Lock();
  Perform(machine_.OnSweep(now));
}

PipelineMachine::LeaseHealth Pipeline::HealthOfLease() const {
  return {.closed = lease_->closed(), .suspended = lease_.suspended()};
}

void Pipeline::CountPending(const Exchange& exchange, std::int64_t sign) {
  const std::int64_t commands = sign * std::ssize(exchange.indices);
  pending_commands_ += commands;
  pending_bytes_ += sign * static_cast<std::int64_t>(exchange.wire_bytes);
  key_.endpoint->pending_commands.Add(commands);
}

}  // namespace cistern::redis
