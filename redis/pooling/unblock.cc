#include "redis/pooling/unblock.h"

#include <chrono>
#include <string>
#include <utility>

#include "redis/io/coroutines.h"
#include "redis/protocol/server_error.h"
#include "redis/runtime.h"

namespace cistern::redis {
namespace {

constexpr Duration kTimeToUnblock = std::chrono::seconds(1);

// Whether Redis agreed to end the commands that block the exclusive connections `client_ids`.
Async<bool> UnblockClients(Loop& loop, std::shared_ptr<const Profile> profile, Address server,
                           std::vector<std::string> client_ids) {
  Connector::Request request = CheckupRequest(*profile, server, "unblock");
  const absl::StatusOr<OwnedConnection> connection =
      co_await profile->connector->Connect(loop, std::move(request));
  if (!connection.ok()) co_return false;

  std::vector<Words> look_ups;
  look_ups.reserve(client_ids.size());
  for (const std::string& id : client_ids) look_ups.push_back({"CLIENT", "LIST", "ID", id});
  const absl::StatusOr<std::vector<Reply>> listings = co_await connection->Call(look_ups);
  if (!listings.ok()) co_return false;

  // If the address now leads to another server, the same id is a stranger's there.
  const std::string own_name = " name=" + ConnectionName(*profile, Lane::kExclusive) + " ";
  std::vector<Words> commands;
  for (std::size_t i = 0; i < client_ids.size(); ++i) {
    const Reply& listing = (*listings)[i];
    if (listing.is_error() || listing.text.find(own_name) != std::string::npos) {
      commands.push_back({"CLIENT", "UNBLOCK", client_ids[i], "ERROR"});
    }
  }
  if (commands.empty()) co_return false;
  const absl::StatusOr<std::vector<Reply>> replies = co_await connection->Call(commands);
  co_return replies.ok() && !replies->front().is_error();
}

}  // namespace

void UnblockAndClose(const Endpoint& endpoint, std::vector<std::shared_ptr<Connection>> connections,
                     const absl::Status& cause) {
  std::vector<std::string> client_ids;
  for (const auto& connection : connections) {
    client_ids.push_back(std::to_string(connection->facts.client_id));
    connection->loop().PostAfter(kTimeToUnblock, [connection, cause] { connection->Close(cause); });
  }
  Loop& loop = endpoint.profile->connector->runtime().main_loop();
  Spawn(loop, UnblockClients(loop, endpoint.profile, endpoint.address, std::move(client_ids)),
        [connections = std::move(connections), cause](bool unblocked) {
          if (unblocked) return;
          for (const auto& connection : connections) connection->Close(cause);
        });
}

bool WasUnblocked(const Command& command) {
  return command.nature != Nature::kScript && command.reply.is_error() &&
         FirstWord(command.reply.text) == "UNBLOCKED";
}

}  // namespace cistern::redis
