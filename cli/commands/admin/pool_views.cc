// Commands that show the pools and their connections.

#include "absl/strings/ascii.h"
#include "absl/strings/strip.h"
#include "cistern/v1/admin.pb.h"
#include "cli/commands/admin/pool_text.h"
#include "cli/commands/calls.h"
#include "cli/commands/commands.h"
#include "cli/text/proto_time.h"
#include "cli/text/table.h"
#include "pool/mutex.h"

namespace cistern::cli {
namespace {

ExitCode WatchPools(const Arguments& arguments) {
  auto request = RequestFrom<v1::WatchPoolsRequest>(arguments);
  *request.mutable_interval() = ToProto(*arguments.PositiveDuration("--interval"));
  const std::optional<int> limit = arguments.Count("--count");
  const std::vector<Client> clients = AdminClients(arguments, kNoTimeout);

  struct {
    Mutex mutex;  // Also keeps the instances' tables apart.
    bool all_worked ABSL_GUARDED_BY(mutex) = true;
  } printing;
  const auto print = [&](const Answer<v1::WatchPoolsResponse>& answer) {
    const Report report = ToReport(answer, [](const v1::WatchPoolsResponse& response) {
      return FormatPools(response.pools(), &response.total()) + "\n";
    });
    const MutexLock lock(printing.mutex);
    printing.all_worked &= PrintReports(arguments, {report});
  };
  RunTogether(clients.size(), [&](size_t i) {
    Answer<v1::WatchPoolsResponse> answer{.address = clients[i].address()};
    try {
      Stream stream = clients[i].Send(request);
      for (int64_t count = 0; count != limit && stream.Read(answer.response); ++count) {
        print(answer);
      }
    } catch (const CallError& failure) {
      answer.failure = failure;
      print(answer);
    }
  });
  const MutexLock lock(printing.mutex);
  return printing.all_worked ? ExitCode::kDone : ExitCode::kFailed;
}

ExitCode RunPools(const Arguments& arguments) {
  if (arguments.Has("--watch")) return WatchPools(arguments);
  return RunAdminCall<v1::ListPoolsResponse>(
      arguments, RequestFrom<v1::ListPoolsRequest>(arguments),
      [](const auto& response) { return FormatPools(response.pools(), &response.total()); });
}

std::string FormatConnections(const v1::ListConnectionsResponse& response) {
  Table table({">ID", "CACHE", "NODE", "LANE", "STATE", ">REDIS-ID", ">AGE", ">UNUSED", ">BORROWED",
               ">HELD", "PEER", "CLIENT", "RPC", "COMMAND"});
  for (const v1::Connection& connection : response.connections()) {
    const v1::Borrower& borrower = connection.borrower();
    const std::string& state = v1::ConnectionState_Name(connection.state());
    table.Add(
        {std::to_string(connection.id()), connection.cache(), connection.node(), connection.lane(),
         absl::AsciiStrToLower(absl::StripPrefix(state, "CONNECTION_STATE_")),
         connection.redis_client_id() == 0 ? "" : std::to_string(connection.redis_client_id()),
         FormatAge(connection.create_time()), FormatAge(connection.last_use_time()),
         connection.borrowed_count(),
         connection.has_borrower() ? FormatAge(connection.last_borrow_time()) : "", borrower.peer(),
         borrower.client(), borrower.rpc(), borrower.last_command()});
  }
  return table.Render();
}

ExitCode RunConnections(const Arguments& arguments) {
  return RunAdminCall<v1::ListConnectionsResponse>(
      arguments, RequestFrom<v1::ListConnectionsRequest>(arguments), FormatConnections);
}

}  // namespace

std::vector<Command> PoolViewCommands() {
  return {
      {"pools", "Show each pool's connections, waiters and last error",
       PoolSelectors({{"--watch", "Print again and again"},
                      {"--interval", "With --watch, the time between tables", "DURATION", "1s"},
                      {"--count", "With --watch, stop after this many tables", "N"}}),
       "cisternctl pools\n"
       "cisternctl pools --lane exclusive --json\n"
       "cisternctl pools --watch --interval 5s --json >> pools.jsonl",
       RunPools},
      {"connections", "Show each connection, and who holds it", PoolSelectors(),
       "cisternctl connections --lane exclusive", RunConnections},
  };
}

}  // namespace cistern::cli
