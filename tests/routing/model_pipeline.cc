#include "tests/routing/model_pipeline.h"

#include <algorithm>
#include <stdexcept>

#include "base/errors.h"
#include "pool/failure.h"

namespace cistern::redis::test {

void ModelPipeline::Perform(PipelineMachine::Actions actions) {
  using Next = PipelineMachine::Next;
  if (actions.schedule_sweep) sweep_at_ = now_ + PipelineMachine::kSweepInterval;
  if (!actions.send.empty() && !connection_) throw std::logic_error("a send without a lease");
  for (Exchange& exchange : actions.send) {
    if (bug_ == Bug::kSendsBackwards) std::ranges::reverse(exchange.indices);
    flights_.push_back({std::move(exchange)});
  }
  if (actions.next == Next::kBorrow) {
    if (borrowing_ || connection_) throw std::logic_error("a second borrow");
    borrowing_ = true;
    borrow_cancelled_ = false;
    Perform(machine_.OnBorrowWaits());
  } else if (actions.next == Next::kCancelBorrow) {
    borrow_cancelled_ = true;
  } else if (actions.next == Next::kScheduleWrite) {
    write_scheduled_ = true;
  } else if (actions.next == Next::kReturnLease) {
    if (!flights_.empty()) throw std::logic_error("a lease returned with commands in flight");
    connection_.reset();
    Perform(machine_.OnLeaseReturned());
  }
  if (connection_ && !connection_->ok()) Cut(*connection_);

  const absl::Status failure = pool::FailureOf(actions.failure)
                                   ? WithReason(actions.failure, Reason::kPoolExhausted)
                                   : actions.failure;
  for (Exchange& exchange : actions.fail) exchange.Fail(failure, Command::Progress::kNoConnection);
}

void ModelPipeline::EndBorrow(const absl::Status& status) {
  if (!std::exchange(borrowing_, false)) return;
  const absl::Status outcome =
      borrow_cancelled_ ? pool::FailureStatus(pool::Failure::kCancelled, "cancelled") : status;
  if (!outcome.ok()) return Perform(machine_.OnBorrowFailed(outcome, pool::Options(), now_));
  connection_ = absl::OkStatus();
  Perform(machine_.OnBorrowed({}, now_));
}

void ModelPipeline::RunTasks(bool suspended) {
  if (std::exchange(write_scheduled_, false)) {
    Perform(machine_.OnWriteTurn({.closed = !connection_->ok(), .suspended = suspended}, now_));
  } else if (now_ >= sweep_at_) {
    sweep_at_ = kNever;
    Perform(machine_.OnSweep(now_));
  }
}

void ModelPipeline::WriteOne() {
  for (Flight& flight : flights_) {
    const Exchange& exchange = flight.exchange;
    if (flight.written == exchange.indices.size()) continue;
    const std::size_t position = flight.written++;
    if (exchange.batch->call->IsOver(now_)) {
      exchange.at(position).status = NeverSent();
    } else {
      exchange.at(position).progress = Command::Progress::kSent;
      server_.OnSent(*exchange.batch, exchange.indices[position]);
    }
    return;
  }
}

void ModelPipeline::ExecuteOne() {
  for (Flight& flight : flights_) {
    const Exchange& exchange = flight.exchange;
    if (flight.executed == flight.written) continue;
    const std::size_t position = flight.executed++;
    if (exchange.at(position).progress == Command::Progress::kSent) {
      replies_.push_back(server_.Execute(node_, *exchange.batch, exchange.indices[position]));
    }
    return;
  }
}

void ModelPipeline::ReadOne() {
  if (flights_.empty() || flights_.front().read == flights_.front().executed) return;
  Flight& flight = flights_.front();
  const std::size_t position = flight.read++;
  Command& command = flight.exchange.at(position);
  if (command.progress == Command::Progress::kSent) {
    if (bug_ == Bug::kSwapsReplies && replies_.size() > 1) std::swap(replies_[0], replies_[1]);
    command.progress = Command::Progress::kAnswered;
    command.reply = std::move(replies_.front());
    replies_.pop_front();
    server_.OnReplyRead(*flight.exchange.batch, flight.exchange.indices[position]);
  }
  if (flight.read < flight.exchange.indices.size()) return;
  Exchange exchange = std::move(flight.exchange);
  flights_.pop_front();
  End(std::move(exchange));
}

void ModelPipeline::Cut(const absl::Status& cause) {
  if (!connection_) return;
  const absl::Status first_cause = connection_->ok() ? cause : *connection_;
  connection_ = first_cause;
  replies_.clear();
  for (Flight& flight : std::exchange(flights_, {})) {
    for (std::size_t i = flight.read; i < flight.exchange.indices.size(); ++i) {
      Command& command = flight.exchange.at(i);
      command.status.Update(first_cause);
      if (bug_ == Bug::kForgetsWhatItSent) command.progress = Command::Progress::kUnsent;
    }
    if (bug_ == Bug::kLosesAnExchange) flight.exchange.done = [] {};
    End(std::move(flight.exchange));
  }
}

void ModelPipeline::End(Exchange exchange) {
  Perform(machine_.OnExchangeEnded());
  exchange.done();
}

bool ModelPipeline::mid_exchange() const {
  return std::ranges::any_of(flights_, [](const Flight& flight) {
    return flight.executed > 0 && flight.executed < flight.exchange.indices.size();
  });
}

}  // namespace cistern::redis::test
