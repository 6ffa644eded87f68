#ifndef CISTERN_REDIS_POOLING_IDENTITY_H_
#define CISTERN_REDIS_POOLING_IDENTITY_H_

#include <cstdint>
#include <functional>
#include <memory>

#include "pool/mutex.h"
#include "redis/io/connection.h"
#include "redis/pooling/connector.h"

namespace cistern::redis {

// An address can begin to lead to another server while the connections to the first stay open. A
// near cache must then not keep what one server says under the other's invalidations.

struct Endpoint;

// The server that gave this reply to INFO; 0 if it has no run_id.
ServerId ServerOfInfo(const Reply& info);

// The connection on which a node sends invalidations. Immutable.
struct Tracker {
  // `on_other_server` runs on a loop when a new connection to the node reaches another server.
  Tracker(const Connection::Facts& listener, std::function<void()> on_other_server);

  const bool by_run_id;  // Otherwise Redis forbids INFO, and `server` is made up.
  const ServerId server;
  const std::int64_t client_id;
  const std::function<void()> on_other_server;
};

// Refers to a node's tracker for as long as someone else keeps that alive. Thread-safe.
class TrackerSlot {
 public:
  void Set(const std::shared_ptr<const Tracker>& tracker);
  std::shared_ptr<const Tracker> Get() const;

 private:
  mutable Mutex mutex_;
  std::weak_ptr<const Tracker> tracker_ ABSL_GUARDED_BY(mutex_);
};

// As Connector::Connect(), and then sets Facts::server if the endpoint's profile asks for that.
// Tells the endpoint's tracker if the server is not its own.
//
// INFO's run_id names a server. Where Redis forbids INFO, a server is taken for the tracker's if it
// has a client with the tracker's id and gave this connection a later one.
Async<absl::StatusOr<OwnedConnection>> ConnectAndIdentify(Loop& loop,
                                                          std::shared_ptr<const Endpoint> endpoint,
                                                          Connector::Request request);

}  // namespace cistern::redis

#endif  // CISTERN_REDIS_POOLING_IDENTITY_H_
