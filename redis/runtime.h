#ifndef CISTERN_REDIS_RUNTIME_H_
#define CISTERN_REDIS_RUNTIME_H_

#include <atomic>
#include <cstddef>
#include <memory>
#include <vector>

#include "absl/status/status.h"
#include "base/ledger.h"
#include "pool/mutex.h"
#include "pool/options.h"
#include "redis/io/loop.h"
#include "redis/io/resolver.h"
#include "redis/io/workers.h"
#include "redis/pooling/endpoint.h"

namespace cistern::redis {

// The failure of work that a Runtime has ended.
absl::Status ShuttingDown();

// The I/O threads, the one pool and the ledger, shared by all caches. Thread-safe. It must outlive
// every Client.
class Runtime {
 public:
  Runtime(int loop_count, const pool::Options& options,
          std::unique_ptr<Resolver> resolver = MakeSystemResolver());
  // Not on a loop. The callbacks of work still under way are destroyed without being run.
  ~Runtime();

  // Ends all work: waiters and commands in flight fail, and later ones get SHUTTING_DOWN.
  void Close();
  // As Close(), for the exclusive lanes alone: it ends blocked commands, and lets the rest finish.
  void CloseExclusiveLanes();
  bool closing() const { return closing_; }  // Since CloseExclusiveLanes().
  bool closed() const { return closed_; }

  // Runs `done` once every loop has run what was posted to it before, such as a Close().
  void Settle(Task done);

  // Runs eviction, topology and other housekeeping.
  Loop& main_loop() { return *loops_.front(); }
  // Each loop in turn.
  Loop& NextLoop() { return *loops_[next_loop_++ % loops_.size()]; }
  // Whose pipelines the calling thread uses. A loop is its own home; other threads are given the
  // loops in turn when they first ask, so ask only on a thread that submits commands.
  Loop& HomeLoop();
  Loop& loop(std::size_t index) { return *loops_[index]; }
  std::size_t loop_count() const { return loops_.size(); }
  Ledger& ledger() { return ledger_; }
  Resolver& resolver() { return *resolver_; }
  Workers& workers() { return workers_; }
  ConnectionPool& pool() { return *pool_; }

  // Has Close() end `connection` too; at once if it has been called.
  void Track(const std::shared_ptr<Connection>& connection);

  // Gives a failed borrow its Reason.
  absl::Status ExplainBorrowFailure(const absl::Status& status) const;

 private:
  Ledger ledger_;  // First, since tasks that are dropped at the end still hold charges.
  std::vector<std::unique_ptr<Loop>> loops_;
  std::atomic<std::size_t> next_loop_ = 0;
  std::atomic<bool> closed_ = false;
  std::atomic<bool> closing_ = false;
  std::unique_ptr<Resolver> resolver_;
  Workers workers_;
  std::unique_ptr<pool::Clock> clock_;
  std::unique_ptr<pool::Factory<PoolKey, Connection>> factory_;
  std::unique_ptr<ConnectionPool> pool_;
  Mutex mutex_;
  std::vector<std::weak_ptr<Connection>> connections_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace cistern::redis

#endif  // CISTERN_REDIS_RUNTIME_H_
