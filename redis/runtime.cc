#include "redis/runtime.h"

#include <map>
#include <utility>

#include "base/errors.h"
#include "base/join.h"
#include "redis/io/alarm.h"
#include "redis/pooling/connection_factory.h"
#include "redis/pooling/unblock.h"

namespace cistern::redis {
namespace {

class LoopClock final : public pool::Clock {
 public:
  explicit LoopClock(Runtime& runtime) : runtime_(runtime), alarm_(runtime.main_loop()) {}

  TimePoint Now() const override { return cistern::Now(); }

  void WakeAt(TimePoint when) override {
    wanted_ = when;
    runtime_.main_loop().Post([this] { alarm_.Set(wanted_, [this] { runtime_.pool().Tick(); }); });
  }

 private:
  Runtime& runtime_;
  Alarm alarm_;
  std::atomic<TimePoint> wanted_ = kNever;  // Posts from different threads may pass each other.
};

}  // namespace

absl::Status ShuttingDown() { return MakeError(Reason::kShuttingDown, "Cistern is shutting down"); }

Runtime::Runtime(int loop_count, const pool::Options& options, std::unique_ptr<Resolver> resolver)
    : resolver_(std::move(resolver)) {
  for (int i = 0; i < loop_count; ++i) loops_.push_back(std::make_unique<Loop>(i));
  clock_ = std::make_unique<LoopClock>(*this);
  factory_ = std::make_unique<ConnectionFactory>(*this);
  pool_ = std::make_unique<ConnectionPool>(factory_.get(), clock_.get(), options);
}

Runtime::~Runtime() {
  Close();
  for (const auto& loop : loops_) loop->Stop();
  resolver_.reset();
  workers_.Stop();
  // Dropping a task may end a lease, which posts another.
  constexpr int kRounds = 3;
  for (int round = 0; round < kRounds; ++round) {
    for (const auto& loop : loops_) loop->DropTasks();
  }
  pool_.reset();
  for (const auto& loop : loops_) loop->DropTasks();
}

void Runtime::Close() {
  MutexLock lock(mutex_);
  closed_ = true;
  const auto connections = std::exchange(connections_, {});
  lock.Unlock();
  for (const auto& weak : connections) {
    if (const auto connection = weak.lock()) connection->Close(ShuttingDown());
  }
  pool_->Close();
}

Loop& Runtime::HomeLoop() {
  if (const Loop* own = Loop::Current()) return *loops_[own->index() % loops_.size()];
  static std::atomic<std::size_t> submitting_threads = 0;
  thread_local const std::size_t turn = submitting_threads++;
  return *loops_[turn % loops_.size()];
}

void Runtime::Settle(Task done) {
  const auto all = Join<Task>(std::move(done), [](Task settled) { settled(); });
  for (const auto& loop : loops_) loop->Post([all] {});
}

void Runtime::CloseExclusiveLanes() {
  closing_ = true;
  const auto connections = pool_->ListObjects();
  for (const auto& info : pool_->Stats()) {
    if (info.key.lane == Lane::kExclusive) pool_->RemoveKey(info.key);
  }
  std::map<std::shared_ptr<Endpoint>, std::vector<std::shared_ptr<Connection>>> still_open;
  for (const auto& info : connections) {
    if (info.key.lane == Lane::kExclusive && info.object && !info.object->closed()) {
      still_open[info.key.endpoint].push_back(info.object);
    }
  }
  for (auto& [endpoint, lent] : still_open)
    UnblockAndClose(*endpoint, std::move(lent), ShuttingDown());
}

void Runtime::Track(const std::shared_ptr<Connection>& connection) {
  MutexLock lock(mutex_);
  if (closed_) {
    lock.Unlock();
    return connection->Close(ShuttingDown());
  }
  if (connections_.size() == connections_.capacity()) {
    std::erase_if(connections_, [](const auto& weak) { return weak.expired(); });
  }
  connections_.push_back(connection);
}

absl::Status Runtime::ExplainBorrowFailure(const absl::Status& status) const {
  const std::optional<pool::Failure> failure = pool::FailureOf(status);
  // The pool gives no Reason for a new connection that closed before it could be lent.
  if (!failure && absl::IsUnavailable(status) && ReasonOf(status) == Reason::kRedisError) {
    return closed_ ? ShuttingDown() : WithReason(status, Reason::kRedisUnreachable);
  }
  if (!failure) return status;
  switch (*failure) {
    case pool::Failure::kExhausted:
    case pool::Failure::kTooManyWaiters:
      return MakeError(Reason::kPoolExhausted, MessageOf(status));
    case pool::Failure::kSuspended:
      return MakeError(Reason::kPoolSuspended, MessageOf(status));
    case pool::Failure::kClosed:
      return closed_ || closing_
                 ? ShuttingDown()
                 : MakeError(Reason::kRedisNotReady, "the node is no longer part of the cache");
    case pool::Failure::kCancelled:
    case pool::Failure::kDeadline:
      break;
  }
  return MakeError(Reason::kTimeout, MessageOf(status));
}

}  // namespace cistern::redis
