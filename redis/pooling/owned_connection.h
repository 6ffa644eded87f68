#ifndef CISTERN_REDIS_POOLING_OWNED_CONNECTION_H_
#define CISTERN_REDIS_POOLING_OWNED_CONNECTION_H_

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "redis/io/async.h"
#include "redis/io/connection.h"

namespace cistern::redis {

// The cause for closing a connection whose work is done.
absl::Status NoLongerNeeded();

// A connection that the pool does not hold, and that closes when this handle goes. For a coroutine
// on the connection's loop.
class OwnedConnection {
 public:
  explicit OwnedConnection(std::shared_ptr<Connection> connection)
      : connection_(std::move(connection)) {}
  OwnedConnection(OwnedConnection&&) noexcept = default;
  OwnedConnection& operator=(OwnedConnection&& other) noexcept {
    connection_.swap(other.connection_);
    return *this;
  }
  ~OwnedConnection();

  // As Connection::Call(): one round trip, with error replies among the replies.
  Async<absl::StatusOr<std::vector<Reply>>> Call(std::vector<Words> commands) const;
  // The same for one command.
  Async<absl::StatusOr<Reply>> Ask(Words command) const;

  Connection& get() const { return *connection_; }
  // Whoever takes the connection must Close() it.
  std::shared_ptr<Connection> Release() { return std::move(connection_); }

 private:
  std::shared_ptr<Connection> connection_;
};

}  // namespace cistern::redis

#endif  // CISTERN_REDIS_POOLING_OWNED_CONNECTION_H_
