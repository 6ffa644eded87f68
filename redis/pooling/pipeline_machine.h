#ifndef CISTERN_REDIS_POOLING_PIPELINE_MACHINE_H_
#define CISTERN_REDIS_POOLING_PIPELINE_MACHINE_H_

#include <chrono>
#include <cstddef>

#include "absl/container/inlined_vector.h"
#include "absl/status/status.h"
#include "pool/clock.h"
#include "pool/options.h"
#include "redis/io/exchange.h"
#include "redis/io/fifo.h"

namespace cistern::redis {

// The rules of a Pipeline, with no socket, clock, pool or lock. Each method takes an event and
// returns what its driver must do. Not thread-safe, and it runs no callback.
//
// Between events:
//   - each exchange is queued, or has left in exactly one `send` or `fail`;
//   - exchanges are sent in the order submitted;
//   - there is at most one borrow or one lease;
//   - with a lease, something is in flight or a write is scheduled;
//   - with something queued, an event is due that will move it on.
class PipelineMachine {
 public:
  // An older lease takes no more, so that lifetimes, ClearPool and a lowered limit take effect.
  static constexpr Duration kLongestLease = std::chrono::milliseconds(100);
  // Between looks for calls that have ended while there was no connection to give them.
  static constexpr Duration kSweepInterval = std::chrono::milliseconds(50);
  // Exchanges this close to max_wait fail together, to spare the pool a borrow for each.
  static constexpr Duration kWaitSlack = std::chrono::milliseconds(5);

  using Exchanges = absl::InlinedVector<Exchange, 4>;

  enum class Next {
    kWait,
    // Borrow until `deadline`. Then OnBorrowed() or OnBorrowFailed(); and OnBorrowWaits(), if the
    // pool did not answer at once.
    kBorrow,
    kCancelBorrow,   // Cancel the borrow, if the pool has it. Its outcome is reported as usual.
    kScheduleWrite,  // Call OnWriteTurn() on the loop of the leased connection.
    kReturnLease,    // Return it, then call OnLeaseReturned().
  };

  struct [[nodiscard]] Actions {
    Next next = Next::kWait;
    TimePoint deadline = kNever;
    bool schedule_sweep = false;  // Call OnSweep() after kSweepInterval.
    // Write these on the leased connection, ahead of those of any later event. Call
    // OnExchangeEnded() for each when it ends, answered or not. Comes with no other action.
    Exchanges send;
    // End these with Progress::kNoConnection and `failure`, which may be the pool's own status.
    Exchanges fail;
    absl::Status failure;
  };

  // What the driver sees of the lease at the moment.
  struct LeaseHealth {
    bool closed = false;     // Its connection is.
    bool suspended = false;  // Its pool key is.
  };

  Actions Submit(Exchange exchange, TimePoint now);
  Actions OnBorrowWaits();
  // Sends at once, and then one exchange, only while calls come one at a time. Otherwise it
  // schedules a write, which gathers all that is submitted until the loop gets to it.
  Actions OnBorrowed(LeaseHealth lease, TimePoint now);
  // `options` are those of the pool key.
  Actions OnBorrowFailed(const absl::Status& status, const pool::Options& options, TimePoint now);
  Actions OnWriteTurn(LeaseHealth lease, TimePoint now);
  Actions OnExchangeEnded();
  Actions OnLeaseReturned();
  Actions OnSweep(TimePoint now);

  // Has no exchange, borrow or lease.
  bool idle() const { return state_ == State::kIdle; }

 private:
  enum class State {
    kIdle,
    kBorrowing,
    kOpen,      // Has a lease, and sends what is submitted.
    kDraining,  // Its lease is old, closed or suspended: new exchanges wait for the next lease.
    // Not idle until the lease is back, or the next call would open a second connection.
    kReturning,
  };
  struct Queued {
    Exchange exchange;
    TimePoint since;
  };

  Exchange Dequeue(TimePoint now);
  void SendQueued(TimePoint now, Actions& actions);
  void BorrowIfQueued(Actions& actions);
  void ReturnLeaseIfDrained(Actions& actions);
  void SweepWhileStalled(Actions& actions);

  State state_ = State::kIdle;
  Fifo<Queued> queue_;
  std::size_t in_flight_ = 0;
  std::size_t sent_on_lease_ = 0;   // On the present lease, or else on the last.
  TimePoint first_write_ = kNever;  // On the present lease.
  bool write_scheduled_ = false;
  bool sweep_scheduled_ = false;
  absl::Status last_refusal_;  // Why the pool last made this pipeline wait in vain.
};

}  // namespace cistern::redis

#endif  // CISTERN_REDIS_POOLING_PIPELINE_MACHINE_H_
