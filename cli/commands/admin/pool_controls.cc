// Commands that act on the pools and their connections.

#include "cistern/v1/admin.pb.h"
#include "cli/commands/admin/pool_text.h"
#include "cli/commands/calls.h"
#include "cli/commands/commands.h"
#include "cli/text/escape.h"
#include "spdlog/fmt/fmt.h"

namespace cistern::cli {
namespace {

ExitCode RunAdd(const Arguments& arguments) {
  auto request = RequestFrom<v1::AddConnectionsRequest>(arguments);
  request.set_count(*arguments.Count("COUNT"));
  return RunAdminCall<v1::AddConnectionsResponse>(arguments, request, [](const auto& response) {
    return fmt::format("added {}\n", Plural(response.added_count(), "connection"));
  });
}

ExitCode RunClear(const Arguments& arguments) {
  return RunAdminCall<v1::ClearPoolResponse>(
      arguments, RequestFrom<v1::ClearPoolRequest>(arguments), [](const auto& response) {
        return fmt::format("closed {}; {} more will close on return\n",
                           Plural(response.destroyed_count(), "connection"),
                           response.marked_count());
      });
}

ExitCode RunEvict(const Arguments& arguments) {
  return RunAdminCall<v1::RunEvictionResponse>(
      arguments, RequestFrom<v1::RunEvictionRequest>(arguments), [](const auto& response) {
        return fmt::format("tested {}; closed {}; reclaimed {} abandoned\n",
                           Plural(response.tested_count(), "connection"),
                           response.destroyed_count(), response.abandoned_count());
      });
}

ExitCode RunInvalidate(const Arguments& arguments) {
  if (arguments.Has("--all")) {
    throw UsageError(
        "each replica numbers its own connections, so give its --admin-address in place of --all");
  }
  v1::InvalidateConnectionRequest request;
  request.set_id(*arguments.Integer("ID", 0));
  return RunAdminCall<v1::InvalidateConnectionResponse>(
      arguments, request, [](const auto& response) {
        const v1::Connection& closed = response.connection();
        return Escape(fmt::format("closed connection {} of {} {} {}", closed.id(), closed.cache(),
                                  closed.node(), closed.lane())) +
               "\n";
      });
}

template <typename Request, typename Response>
ExitCode RunAndShowPools(const Arguments& arguments) {
  return RunAdminCall<Response>(
      arguments, RequestFrom<Request>(arguments),
      [](const Response& response) { return FormatPools(response.pools(), nullptr); });
}

}  // namespace

std::vector<Command> PoolControlCommands() {
  return {
      {"add", "Open idle connections, within the pools' limits",
       PoolSelectors({{.name = "COUNT", .help = "How many for each pool", .fallback = "1"}}),
       "cisternctl add 4 --lane exclusive", RunAdd},
      {"clear", "Close idle connections now and lent ones on return; keeps all data",
       PoolSelectors(), "cisternctl clear --node 10.0.0.7:6379", RunClear},
      {"evict", "Run the evictor of idle and abandoned connections now", PoolSelectors(),
       "cisternctl evict", RunEvict},
      {"invalidate",
       "Close one connection, idle or lent",
       {{.name = "ID", .help = "As `cisternctl connections` shows it", .required = true}},
       "cisternctl invalidate 17",
       RunInvalidate},
      {"suspend", "Make borrowers wait, up to max_wait, until resume", PoolSelectors(),
       "cisternctl --all --cache sessions suspend",
       RunAndShowPools<v1::SuspendPoolRequest, v1::SuspendPoolResponse>},
      {"resume", "Lend again after suspend", PoolSelectors(),
       "cisternctl --all --cache sessions resume",
       RunAndShowPools<v1::ResumePoolRequest, v1::ResumePoolResponse>},
  };
}

}  // namespace cistern::cli
