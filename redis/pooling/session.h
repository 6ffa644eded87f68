#ifndef CISTERN_REDIS_POOLING_SESSION_H_
#define CISTERN_REDIS_POOLING_SESSION_H_

#include <memory>

#include "absl/functional/any_invocable.h"
#include "absl/status/statusor.h"
#include "base/call_context.h"
#include "redis/io/exchange.h"
#include "redis/pooling/node.h"

namespace cistern::redis {

// One caller's hold on an `exclusive` connection, which goes back to the pool when the last pointer
// does. Thread-safe, for one exchange at a time. Nothing is ever tried again on it.
class Session : public std::enable_shared_from_this<Session> {
 public:
  using OpenCallback = absl::AnyInvocable<void(absl::StatusOr<std::shared_ptr<Session>>)>;

  // Waits no longer than `call` does. A failure does not name the cache or the node.
  static void Open(const std::shared_ptr<Node>& node, const std::shared_ptr<CallContext>& call,
                   OpenCallback done);
  Session(std::shared_ptr<Node> node, Lease lease);

  // If the call is cancelled meanwhile, the connection is closed: nothing else ends a blocked
  // command.
  void Run(Exchange exchange);

  // Tells `hook`, on a loop, if the connection is lost or revoked while the session lives.
  void OnLost(Done hook);

  pool::ObjectId id() const { return lease_.id(); }
  Connection& connection() const { return *lease_; }
  Node& node() const { return *node_; }

 private:
  const std::shared_ptr<Node> node_;
  const Lease lease_;
};

}  // namespace cistern::redis

#endif  // CISTERN_REDIS_POOLING_SESSION_H_
