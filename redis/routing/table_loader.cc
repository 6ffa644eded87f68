#include "redis/routing/table_loader.h"

#include <array>
#include <utility>

#include "redis/call/errors.h"
#include "redis/routing/dispatch.h"

namespace cistern::redis {
namespace {

constexpr Duration kTableStaysFresh = std::chrono::seconds(1);

}  // namespace

void TableLoader::Get(bool suspect, Callback done) {
  TablePtr table = table_.Get();
  if (table && !suspect) return done(std::move(table));
  std::unique_lock lock(mutex_);
  if (table && Now() - fetched_at_ < kTableStaysFresh) {
    lock.unlock();
    return done(std::move(table));
  }
  waiting_.push_back(std::move(done));
  if (waiting_.size() > 1) return;
  lock.unlock();
  Fetch(0);
}

// Any shard can answer, so one that is down passes the question on.
void TableLoader::Fetch(std::size_t shard) {
  auto batch = std::make_shared<CommandBatch>(std::make_shared<CallContext>());
  batch->Add(Nature::kRead, Args(), std::array<std::string_view, 1>{"COMMAND"});
  const Router::TopologyPtr topology = router_->Current();
  const std::size_t shards = topology->shards.size();
  if (shards > 1) batch->node = topology->shards[shard % shards].primary;
  Dispatch(router_, batch, [self = shared_from_this(), batch, shard, shards] {
    const Command& command = batch->commands.front();
    if (command.status.ok()) return self->Finish(CommandTable::FromReply(command.reply));
    if (command.reply.is_error() && ReasonOf(command.status) == Reason::kRedisError) {
      return self->Finish(Annotate(command.status, "Execute and Borrow need the COMMAND command"));
    }
    shard + 1 < shards ? self->Fetch(shard + 1) : self->Finish(command.status);
  });
}

void TableLoader::Finish(absl::StatusOr<TablePtr> table) {
  if (table.ok()) {
    table_.Set(*table);
  } else if (TablePtr previous = table_.Get()) {
    table = std::move(previous);
  }
  std::unique_lock lock(mutex_);
  fetched_at_ = Now();
  auto waiting = std::exchange(waiting_, {});
  lock.unlock();
  for (Callback& done : waiting) done(table);
}

}  // namespace cistern::redis
