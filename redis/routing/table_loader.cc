#include "redis/routing/table_loader.h"

#include <array>
#include <utility>

#include "base/errors.h"
#include "redis/io/coroutines.h"
#include "redis/routing/dispatch.h"

namespace cistern::redis {
namespace {

constexpr Duration kTableStaysFresh = std::chrono::seconds(1);

}  // namespace

void TableLoader::Refresh(Callback done) {
  MutexLock lock(mutex_);
  if (fetched_at_ && Now() - *fetched_at_ < kTableStaysFresh) {
    lock.Unlock();
    return done(Known());
  }
  if (const auto waiters = waiters_.lock()) return waiters->push_back(std::move(done));
  auto waiters = std::make_shared<Waiters>();
  waiters->push_back(std::move(done));
  waiters_ = waiters;
  lock.Unlock();
  Loop& loop = router_->runtime().main_loop();
  Spawn(loop, Load(loop, std::move(waiters)));
}

Async<void> TableLoader::Load(Loop& loop, std::shared_ptr<Waiters> waiters) {
  absl::StatusOr<TablePtr> fetched = co_await Fetch(loop);
  const absl::StatusOr<TablePtr> table = Conclude(std::move(fetched));
  for (Callback& done : *waiters) done(table);
}

Async<absl::StatusOr<TableLoader::TablePtr>> TableLoader::Fetch(Loop& loop) const {
  const auto batch = std::make_shared<CommandBatch>(std::make_shared<CallContext>());
  batch->Add(Nature::kRead, Args(), std::array<std::string_view, 1>{"COMMAND"});
  batch->primary_only = true;
  Inbox<> ended(loop);
  Dispatch(router_, batch, ended.Notifier());
  co_await ended.Receive();

  Command& command = batch->commands.front();
  if (!command.status.ok()) {
    const bool refused =
        command.reply.is_error() && ReasonOf(command.status) == Reason::kRedisError;
    if (!refused) co_return command.status;
    co_return Annotate(command.status, "Execute and Borrow need the COMMAND command");
  }
  // The reply has thousands of elements, to read and then to free.
  absl::AnyInvocable<absl::StatusOr<TablePtr>()> parse =
      std::bind_front(CommandTable::FromReply, std::move(command.reply));
  const std::string subject = "COMMAND";
  Workers& workers = router_->runtime().workers();
  std::optional<absl::StatusOr<TablePtr>> table =
      co_await RunOnWorker(loop, workers, subject, std::move(parse), kNever);
  if (!table) co_return MakeError(Reason::kOverloaded, "too many command tables wait to be read");
  co_return *std::move(table);
}

// After this no waiter joins the load. If it failed, an earlier table stands.
absl::StatusOr<TableLoader::TablePtr> TableLoader::Conclude(absl::StatusOr<TablePtr> fetched) {
  if (fetched.ok()) table_.Set(*fetched);
  const MutexLock lock(mutex_);
  waiters_.reset();
  if (!fetched.ok() && !fetched_at_) return fetched;
  fetched_at_ = Now();
  return Known();
}

}  // namespace cistern::redis
