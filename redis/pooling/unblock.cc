#include "redis/pooling/unblock.h"

#include <chrono>
#include <string>
#include <utility>

#include "redis/protocol/server_error.h"

namespace cistern::redis {
namespace {

constexpr Duration kTimeToUnblock = std::chrono::seconds(1);

// Ends blocked commands through a connection of its own, which it closes when it is destroyed.
class Unblocker : public std::enable_shared_from_this<Unblocker> {
 public:
  Unblocker(std::vector<std::shared_ptr<Connection>> blocked, std::string name, absl::Status cause)
      : blocked_(std::move(blocked)), name_(std::move(name)), cause_(std::move(cause)) {}
  ~Unblocker() {
    if (own_) own_->Close(NoLongerNeeded());
  }

  void OnConnected(const absl::StatusOr<std::shared_ptr<Connection>>& made) {
    if (!made.ok()) return GiveUp();
    own_ = *made;
    std::vector<Words> commands;
    commands.reserve(blocked_.size());
    for (const auto& connection : blocked_)
      commands.push_back({"CLIENT", "LIST", "ID", IdOf(*connection)});
    own_->Call(commands, [self = shared_from_this()](const auto& listings) {
      listings.ok() ? self->Unblock(*listings) : self->GiveUp();
    });
  }

 private:
  static std::string IdOf(const Connection& connection) {
    return std::to_string(connection.facts.client_id);
  }

  // If the address now leads to another server, the same id is a stranger's there.
  void Unblock(const std::vector<Reply>& listings) {
    std::vector<Words> commands;
    for (std::size_t i = 0; i < blocked_.size(); ++i) {
      if (listings[i].is_error() ||
          listings[i].text.find(" name=" + name_ + " ") != std::string::npos) {
        commands.push_back({"CLIENT", "UNBLOCK", IdOf(*blocked_[i]), "ERROR"});
      }
    }
    if (commands.empty()) return GiveUp();
    own_->Call(commands, [self = shared_from_this()](const auto& replies) {
      if (!replies.ok() || replies->front().is_error()) self->GiveUp();
    });
  }

  void GiveUp() const {
    for (const auto& connection : blocked_) connection->Close(cause_);
  }

  const std::vector<std::shared_ptr<Connection>> blocked_;
  const std::string name_;  // Of each in CLIENT LIST.
  const absl::Status cause_;
  std::shared_ptr<Connection> own_;
};

}  // namespace

void UnblockAndClose(const Endpoint& endpoint, std::vector<std::shared_ptr<Connection>> connections,
                     const absl::Status& cause) {
  for (const auto& connection : connections) {
    connection->loop().PostAfter(kTimeToUnblock, [connection, cause] { connection->Close(cause); });
  }
  const auto unblocker = std::make_shared<Unblocker>(
      std::move(connections), ConnectionName(*endpoint.profile, Lane::kExclusive), cause);
  endpoint.profile->connector->Connect(
      CheckupRequest(endpoint, "unblock"),
      [unblocker](const auto& made) { unblocker->OnConnected(made); });
}

bool WasUnblocked(const Command& command) {
  return command.nature != Nature::kScript && command.reply.is_error() &&
         FirstWord(command.reply.text) == "UNBLOCKED";
}

}  // namespace cistern::redis
