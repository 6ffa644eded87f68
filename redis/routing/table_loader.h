#ifndef CISTERN_REDIS_ROUTING_TABLE_LOADER_H_
#define CISTERN_REDIS_ROUTING_TABLE_LOADER_H_

#include <memory>
#include <optional>
#include <vector>

#include "absl/functional/any_invocable.h"
#include "absl/status/statusor.h"
#include "base/published.h"
#include "pool/mutex.h"
#include "redis/commands/command_table.h"
#include "redis/io/async.h"
#include "redis/routing/router.h"

namespace cistern::redis {

// Fetches one cache's command table when it is first needed, once for all who wait. Thread-safe.
class TableLoader {
 public:
  using TablePtr = std::shared_ptr<const CommandTable>;
  using Callback = absl::AnyInvocable<void(absl::StatusOr<TablePtr>)>;

  explicit TableLoader(std::shared_ptr<Router> router) : router_(std::move(router)) {}

  // The table that was fetched last; until there is one, CommandTable::OfRemedies().
  TablePtr Known() const { return table_.Get(); }

  // Fetches it again unless it is fresh: a module may have been loaded since. Calls `done` inline
  // or on the main loop. `done` must keep the loader alive, as holding the cache does.
  void Refresh(Callback done);

 private:
  using Waiters = std::vector<Callback>;

  Async<void> Load(Loop& loop, std::shared_ptr<Waiters> waiters);
  Async<absl::StatusOr<TablePtr>> Fetch(Loop& loop) const;
  absl::StatusOr<TablePtr> Conclude(absl::StatusOr<TablePtr> fetched);

  const std::shared_ptr<Router> router_;
  Published<CommandTable> table_{CommandTable::OfRemedies()};
  Mutex mutex_;
  std::optional<TimePoint> fetched_at_ ABSL_GUARDED_BY(mutex_);  // Empty until one has succeeded.
  // Of the Load() under way. Its frame owns them, since they hold the loader.
  std::weak_ptr<Waiters> waiters_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace cistern::redis

#endif  // CISTERN_REDIS_ROUTING_TABLE_LOADER_H_
