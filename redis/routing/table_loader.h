#ifndef CISTERN_REDIS_ROUTING_TABLE_LOADER_H_
#define CISTERN_REDIS_ROUTING_TABLE_LOADER_H_

#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "absl/functional/any_invocable.h"
#include "absl/status/statusor.h"
#include "base/published.h"
#include "redis/commands/command_table.h"
#include "redis/routing/router.h"

namespace cistern::redis {

// Fetches one cache's command table when it is first needed, once for all who wait. Thread-safe.
class TableLoader : public std::enable_shared_from_this<TableLoader> {
 public:
  using TablePtr = std::shared_ptr<const CommandTable>;
  using Callback = absl::AnyInvocable<void(absl::StatusOr<TablePtr>)>;

  explicit TableLoader(std::shared_ptr<Router> router) : router_(std::move(router)) {}

  // The table that was fetched last; until there is one, CommandTable::OfRemedies().
  TablePtr Known() const { return table_.Get(); }

  // Fetches it again unless it is fresh: a module may have been loaded since.
  void Refresh(Callback done);

 private:
  void Fetch();
  void Finish(absl::StatusOr<TablePtr> table);

  const std::shared_ptr<Router> router_;
  Published<CommandTable> table_{CommandTable::OfRemedies()};
  std::mutex mutex_;                     // Guards the rest.
  std::optional<TimePoint> fetched_at_;  // Empty until a fetch has succeeded.
  std::vector<Callback> waiting_;
};

}  // namespace cistern::redis

#endif  // CISTERN_REDIS_ROUTING_TABLE_LOADER_H_
