#include "redis/routing/table_loader.h"

#include <array>
#include <utility>

#include "base/errors.h"
#include "redis/routing/dispatch.h"

namespace cistern::redis {
namespace {

constexpr Duration kTableStaysFresh = std::chrono::seconds(1);

}  // namespace

void TableLoader::Refresh(Callback done) {
  std::unique_lock lock(mutex_);
  if (fetched_at_ && Now() - *fetched_at_ < kTableStaysFresh) {
    lock.unlock();
    return done(Known());
  }
  waiting_.push_back(std::move(done));
  if (waiting_.size() > 1) return;
  lock.unlock();
  Fetch();
}

void TableLoader::Fetch() {
  auto batch = std::make_shared<CommandBatch>(std::make_shared<CallContext>());
  batch->Add(Nature::kRead, Args(), std::array<std::string_view, 1>{"COMMAND"});
  batch->primary_only = true;
  Dispatch(router_, batch, [self = shared_from_this(), batch] {
    const Command& command = batch->commands.front();
    if (command.status.ok()) return self->Finish(CommandTable::FromReply(command.reply));
    const bool refused =
        command.reply.is_error() && ReasonOf(command.status) == Reason::kRedisError;
    self->Finish(refused ? Annotate(command.status, "Execute and Borrow need the COMMAND command")
                         : command.status);
  });
}

void TableLoader::Finish(absl::StatusOr<TablePtr> table) {
  if (table.ok()) table_.Set(*table);
  std::unique_lock lock(mutex_);
  if (table.ok() || fetched_at_) {
    table = Known();
    fetched_at_ = Now();
  }
  auto waiting = std::exchange(waiting_, {});
  lock.unlock();
  for (Callback& done : waiting) done(table);
}

}  // namespace cistern::redis
