#ifndef CISTERN_REDIS_POOLING_PIPELINE_H_
#define CISTERN_REDIS_POOLING_PIPELINE_H_

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>

#include "absl/status/statusor.h"
#include "redis/io/exchange.h"
#include "redis/pooling/endpoint.h"
#include "redis/runtime.h"

namespace cistern::redis {

// Carries many callers' commands to one node on at most one `shared` lease. It writes all that is
// queued at once, never waits to gather more, and returns the lease when it has drained.
// Thread-safe. The queue is bounded by the bytes that its calls have reserved.
class Pipeline : public std::enable_shared_from_this<Pipeline> {
 public:
  Pipeline(Runtime& runtime, PoolKey key) : runtime_(runtime), key_(std::move(key)) {}

  void Submit(Exchange exchange);

  // Holds so much that another connection would serve new commands sooner.
  bool backed_up() const;

 private:
  struct Queued {
    Exchange exchange;
    TimePoint since;
    std::int64_t bytes = 0;
  };
  enum class State {
    kIdle,
    kBorrowing,
    kOpen,      // Has a lease, and takes new commands.
    kDraining,  // Its lease is old, broken or suspended: new commands wait for the next.
  };

  void Borrow(TimePoint deadline);
  void OnBorrowed(absl::StatusOr<Lease> lease);
  void OnBorrowFailed(const absl::Status& status);
  void WatchQueue();
  void DropCallsThatAreOver();
  void Fail(std::deque<Queued> failed, const absl::Status& status);
  void Pump(const std::shared_ptr<Connection>& connection);
  void OnExchangeDone();
  void ReturnLeaseIfDrained(std::unique_lock<std::mutex> lock);
  void Count(std::int64_t commands, std::int64_t bytes);

  Runtime& runtime_;
  const PoolKey key_;
  std::atomic<std::int64_t> pending_commands_ = 0;
  std::atomic<std::int64_t> pending_bytes_ = 0;

  std::mutex mutex_;  // Guards the rest.
  State state_ = State::kIdle;
  std::deque<Queued> queue_;
  Lease lease_;
  TimePoint first_write_ = kNever;  // On this lease.
  std::size_t in_flight_ = 0;
  bool pump_posted_ = false;
  bool sweep_posted_ = false;
  pool::BorrowTicket ticket_{};
  absl::Status last_refusal_;  // Why the pool last made this pipeline wait in vain.
};

}  // namespace cistern::redis

#endif  // CISTERN_REDIS_POOLING_PIPELINE_H_
