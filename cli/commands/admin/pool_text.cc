#include "cli/commands/admin/pool_text.h"

#include "cli/text/escape.h"
#include "cli/text/proto_time.h"
#include "cli/text/table.h"
#include "spdlog/fmt/fmt.h"

namespace cistern::cli {

std::string FormatLimit(int64_t limit) { return limit < 0 ? "none" : std::to_string(limit); }

std::string FormatLane(const v1::Pool& pool) {
  return pool.suspended() ? pool.lane() + " (suspended)" : pool.lane();
}

std::string FormatLastErrors(const Pools& pools) {
  std::string text;
  for (const v1::Pool& pool : pools) {
    if (pool.last_error().empty()) continue;
    const std::string age =
        pool.has_last_error_time() ? ", " + FormatAge(pool.last_error_time()) + " ago" : "";
    text += Escape(fmt::format("last error of {} {} {}{}: {}", pool.cache(), pool.node(),
                               pool.lane(), age, pool.last_error()));
    text += '\n';
  }
  return text.empty() ? text : "\n" + text;
}

std::string FormatPools(const Pools& pools, const v1::Pool* total) {
  if (pools.empty()) return "no pool matches\n";
  Table table({"CACHE", "NODE", "LANE", ">ACTIVE", ">IDLE", ">MAX", ">WAITERS", ">BORROWED",
               ">CREATED", ">DESTROYED", ">TIMEOUTS", ">MAX-WAIT"});
  const auto add = [&](const std::string& cache, const std::string& lane, const v1::Pool& pool) {
    table.Add({cache, pool.node(), lane, pool.active(), pool.idle(), FormatLimit(pool.max()),
               pool.waiters(), pool.borrowed_count(), pool.created_count(), pool.destroyed_count(),
               pool.timeout_count(), FormatDuration(pool.max_borrow_wait())});
  };
  for (const v1::Pool& pool : pools) add(pool.cache(), FormatLane(pool), pool);
  if (total != nullptr && pools.size() > 1) add("(total)", "", *total);
  return table.Render() + FormatLastErrors(pools);
}

}  // namespace cistern::cli
