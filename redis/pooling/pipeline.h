#ifndef CISTERN_REDIS_POOLING_PIPELINE_H_
#define CISTERN_REDIS_POOLING_PIPELINE_H_

#include <atomic>
#include <cstdint>
#include <memory>

#include "absl/status/statusor.h"
#include "pool/mutex.h"
#include "redis/io/exchange.h"
#include "redis/pooling/endpoint.h"
#include "redis/pooling/pipeline_machine.h"
#include "redis/runtime.h"

namespace cistern::redis {

// Carries many callers' commands to one node on at most one `shared` lease, by doing what a
// PipelineMachine says. Thread-safe. The queue is bounded by the bytes charged for its calls.
//
// It belongs to one loop, and asks the pool for that loop's connections. When it is lent another
// loop's, it writes on that loop until the lease ends. Its borrow, tasks and exchanges share in
// owning it, so that commands in flight outlast their node.
class alignas(64) Pipeline final : public Carrier, public std::enable_shared_from_this<Pipeline> {
 public:
  enum class Cargo { kSmall, kLarge };

  Pipeline(Runtime& runtime, Loop& loop, PoolKey key, Cargo cargo)
      : runtime_(runtime), loop_(loop), key_(std::move(key)), cargo_(cargo) {}

  // REQUIRES: `exchange.wire_bytes` is set.
  void Submit(Exchange exchange);

  // Holds so much that another connection would serve new commands sooner.
  bool backed_up() const;

 private:
  using Actions = PipelineMachine::Actions;

  void Perform(Actions actions) ABSL_UNLOCK_FUNCTION(mutex_);
  void Borrow(TimePoint deadline);
  void OnBorrowed(Lease lease);
  void OnBorrowFailed(const absl::Status& status);
  void OnWriteTurn();
  void OnEnded(const Exchange& exchange) override;
  void OnSweep();
  PipelineMachine::LeaseHealth HealthOfLease() const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void CountPending(const Exchange& exchange, std::int64_t sign);

  Runtime& runtime_;
  Loop& loop_;
  const PoolKey key_;
  const Cargo cargo_;
  std::atomic<std::int64_t> pending_commands_ = 0;
  std::atomic<std::int64_t> pending_bytes_ = 0;

  Mutex mutex_;
  PipelineMachine machine_ ABSL_GUARDED_BY(mutex_);
  Lease lease_ ABSL_GUARDED_BY(mutex_);
  pool::BorrowTicket ticket_ ABSL_GUARDED_BY(mutex_){};
};

}  // namespace cistern::redis

#endif  // CISTERN_REDIS_POOLING_PIPELINE_H_
