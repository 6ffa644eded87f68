#include "redis/pooling/unblock.h"

#include <chrono>
#include <string>
#include <utility>

#include "redis/protocol/server_error.h"

namespace cistern::redis {
namespace {

constexpr Duration kTimeToUnblock = std::chrono::seconds(1);

}  // namespace

void UnblockAndClose(const Endpoint& endpoint, std::vector<std::shared_ptr<Connection>> connections,
                     const absl::Status& cause) {
  std::vector<Words> commands;
  commands.reserve(connections.size());
  for (const auto& connection : connections) {
    commands.push_back({"CLIENT", "UNBLOCK", std::to_string(connection->facts.client_id), "ERROR"});
    connection->loop().PostAfter(kTimeToUnblock, [connection, cause] { connection->Close(cause); });
  }
  auto give_up = [connections = std::move(connections), cause] {
    for (const auto& connection : connections) connection->Close(cause);
  };
  endpoint.profile->connector->Connect(
      CheckupRequest(endpoint, "unblock"),
      [commands = std::move(commands), give_up = std::move(give_up)](const auto& made) {
        if (!made.ok()) return give_up();
        (*made)->Call(commands, [connection = *made, give_up](const auto& replies) {
          connection->Close(NoLongerNeeded());
          if (!replies.ok() || replies->front().is_error()) give_up();
        });
      });
}

bool WasUnblocked(const Command& command) {
  return command.nature != Nature::kScript && command.reply.is_error() &&
         FirstWord(command.reply.text) == "UNBLOCKED";
}

}  // namespace cistern::redis
