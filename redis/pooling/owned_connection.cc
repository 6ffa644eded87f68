#include "redis/pooling/owned_connection.h"

#include "base/errors.h"
#include "redis/io/coroutines.h"

namespace cistern::redis {

absl::Status NoLongerNeeded() {
  return MakeError(Reason::kLeaseRevoked, "the connection is no longer needed");
}

OwnedConnection::~OwnedConnection() {
  if (connection_) connection_->Close(NoLongerNeeded());
}

Async<absl::StatusOr<std::vector<Reply>>> OwnedConnection::Call(std::vector<Words> commands) const {
  Inbox<absl::StatusOr<std::vector<Reply>>> inbox(connection_->loop());
  connection_->Call(commands, inbox.Sender());
  absl::StatusOr<std::vector<Reply>> replies = co_await inbox.Receive();
  co_return replies;
}

Async<absl::StatusOr<Reply>> OwnedConnection::Ask(Words command) const {
  std::vector<Words> commands;
  commands.push_back(std::move(command));
  absl::StatusOr<std::vector<Reply>> replies = co_await Call(std::move(commands));
  if (!replies.ok()) co_return replies.status();
  co_return std::move(replies->front());
}

}  // namespace cistern::redis
