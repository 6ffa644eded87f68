#include "redis/pooling/pipeline.h"

#include <algorithm>
#include <utility>

namespace cistern::redis {
namespace {

// Lets lifetimes, ClearPool and a lowered limit take effect under steady load.
constexpr Duration kLongestLease = std::chrono::milliseconds(100);
// Between looks for calls that have ended while the pipeline had no connection to give them.
constexpr Duration kSweepInterval = std::chrono::milliseconds(50);
// Waiters that are this close to max_wait fail together, to spare the pool a borrow for each.
constexpr Duration kWaitSlack = std::chrono::milliseconds(5);
constexpr std::int64_t kBackedUpCommands = 16384;
constexpr std::int64_t kBackedUpBytes = std::int64_t{8} << 20;

}  // namespace

bool Pipeline::backed_up() const {
  return pending_commands_ >= kBackedUpCommands || pending_bytes_ >= kBackedUpBytes;
}

void Pipeline::Count(std::int64_t commands, std::int64_t bytes) {
  pending_commands_ += commands;
  pending_bytes_ += bytes;
  key_.endpoint->pending_commands += commands;
}

void Pipeline::Submit(Exchange exchange) {
  std::int64_t bytes = 0;
  for (std::size_t i = 0; i < exchange.indices.size(); ++i) {
    bytes += std::ssize(exchange.batch->WireOf(exchange.at(i)));
  }
  Count(std::ssize(exchange.indices), bytes);
  const TimePoint now = Now();

  std::unique_lock lock(mutex_);
  queue_.push_back({std::move(exchange), now, bytes});
  if (state_ == State::kIdle) {
    state_ = State::kBorrowing;
    lock.unlock();
    Borrow(kNever);
  } else if (state_ == State::kOpen && !std::exchange(pump_posted_, true)) {
    auto connection = lease_.shared();
    lock.unlock();
    connection->loop().Post([self = shared_from_this(), connection] { self->Pump(connection); });
  }
}

void Pipeline::Borrow(TimePoint deadline) {
  const pool::BorrowTicket ticket = runtime_.pool().Borrow(
      key_, [self = shared_from_this()](auto lease) { self->OnBorrowed(std::move(lease)); },
      deadline);
  if (ticket == pool::BorrowTicket()) return;
  const std::lock_guard lock(mutex_);
  ticket_ = ticket;
  WatchQueue();
}

void Pipeline::OnBorrowed(absl::StatusOr<Lease> lease) {
  if (!lease.ok()) return OnBorrowFailed(lease.status());
  auto connection = lease->shared();
  {
    const std::lock_guard lock(mutex_);
    lease_ = *std::move(lease);
    first_write_ = kNever;
    state_ = State::kOpen;
    pump_posted_ = true;
  }
  connection->loop().Post([self = shared_from_this(), connection] { self->Pump(connection); });
}

// The pipeline waits in the pool for all its calls, but each is owed max_wait of its own.
void Pipeline::OnBorrowFailed(const absl::Status& status) {
  using pool::Failure;
  const std::optional<Failure> failure = pool::FailureOf(status);
  const pool::Options options = key_.endpoint->profile->tuning.Get()->pool;
  const bool refused = failure == Failure::kExhausted || failure == Failure::kSuspended;
  const bool waited = failure == Failure::kSuspended || failure == Failure::kDeadline ||
                      (failure == Failure::kExhausted && options.block_when_exhausted);

  std::unique_lock lock(mutex_);
  if (refused) last_refusal_ = status;
  const absl::Status cause = failure == Failure::kDeadline ? last_refusal_ : status;
  std::deque<Queued> failed;
  const TimePoint now = Now();
  while (!queue_.empty() && failure != Failure::kCancelled &&
         (!waited || After(queue_.front().since, options.max_wait) <= now + kWaitSlack)) {
    failed.push_back(std::move(queue_.front()));
    queue_.pop_front();
  }
  const bool again = !queue_.empty();
  const TimePoint deadline =
      again && waited ? After(queue_.front().since, options.max_wait) : kNever;
  if (!again) state_ = State::kIdle;
  lock.unlock();

  Fail(std::move(failed), runtime_.ExplainBorrowFailure(cause));
  if (again) {
    runtime_.main_loop().Post([self = shared_from_this(), deadline] { self->Borrow(deadline); });
  }
}

void Pipeline::Fail(std::deque<Queued> failed, const absl::Status& status) {
  for (Queued& queued : failed) {
    Count(-std::ssize(queued.exchange.indices), -queued.bytes);
    queued.exchange.batch->call->NotePoolWait(Now() - queued.since);
    queued.exchange.Fail(status, Command::Progress::kNoConnection);
  }
}

// REQUIRES: mutex_ is held.
void Pipeline::WatchQueue() {
  if (state_ != State::kBorrowing && state_ != State::kDraining) return;
  if (std::exchange(sweep_posted_, true)) return;
  runtime_.main_loop().PostAfter(kSweepInterval, weak_from_this(), &Pipeline::DropCallsThatAreOver);
}

void Pipeline::DropCallsThatAreOver() {
  const TimePoint now = Now();
  std::deque<Queued> over;
  std::unique_lock lock(mutex_);
  for (Queued& queued : std::exchange(queue_, {})) {
    (queued.exchange.batch->call->IsOver(now) ? over : queue_).push_back(std::move(queued));
  }
  const bool waits_for_nobody = state_ == State::kBorrowing && queue_.empty();
  const pool::BorrowTicket ticket = ticket_;
  sweep_posted_ = false;
  WatchQueue();
  lock.unlock();

  if (waits_for_nobody) runtime_.pool().Cancel(ticket);
  Fail(std::move(over), NeverSent());
}

void Pipeline::Pump(const std::shared_ptr<Connection>& connection) {
  const TimePoint now = Now();
  std::unique_lock lock(mutex_);
  pump_posted_ = false;
  const bool spent =
      first_write_ != kNever && (connection->closed() || now - first_write_ >= kLongestLease);
  if (first_write_ == kNever) first_write_ = now;
  if (spent || lease_.suspended()) {
    state_ = State::kDraining;
    WatchQueue();
  }
  if (state_ == State::kDraining || queue_.empty()) return ReturnLeaseIfDrained(std::move(lock));
  std::deque<Queued> taken;
  taken.swap(queue_);
  in_flight_ += taken.size();
  lock.unlock();

  for (Queued& queued : taken) {
    Exchange& exchange = queued.exchange;
    exchange.batch->call->NotePoolWait(now - queued.since);
    exchange.done = [self = shared_from_this(), commands = std::ssize(exchange.indices),
                     bytes = queued.bytes, done = std::move(exchange.done)]() mutable {
      // In this order, a caller who has its answer finds the pool's counts settled.
      self->Count(-commands, -bytes);
      self->OnExchangeDone();
      done();
    };
    connection->Enqueue(std::move(exchange));
  }
  connection->Flush();
}

void Pipeline::OnExchangeDone() {
  std::unique_lock lock(mutex_);
  --in_flight_;
  ReturnLeaseIfDrained(std::move(lock));
}

void Pipeline::ReturnLeaseIfDrained(std::unique_lock<std::mutex> lock) {
  if (in_flight_ > 0 || pump_posted_) return;
  // Not idle until the lease is back, or the next call would open a second connection.
  state_ = State::kBorrowing;
  Lease lease = std::move(lease_);
  lock.unlock();
  lease.Reset();
  lock.lock();
  if (queue_.empty()) {
    state_ = State::kIdle;
    return;
  }
  lock.unlock();
  Borrow(kNever);
}

}  // namespace cistern::redis
