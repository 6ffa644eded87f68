#ifndef CISTERN_CLIENTS_CPP_INCLUDE_CISTERN_CLIENT_STREAMS_H_
#define CISTERN_CLIENTS_CPP_INCLUDE_CISTERN_CLIENT_STREAMS_H_

#include <string>

#include "absl/status/statusor.h"
#include "cistern/client/values.h"

namespace cistern::client {

// A message; or a gap: messages may have been lost, and the subscription is in force again.
struct Event {
  std::string channel;
  std::string payload;
  bool gap = false;
};

// In force until it is closed or destroyed. It reconnects by itself.
class Subscription {
 public:
  virtual ~Subscription() = default;

  // Waits for an event, on one thread at a time. Fails with CLOSED after Close(), or its client's.
  virtual absl::StatusOr<Event> Next() = 0;
  // From any thread.
  virtual void Close() = 0;
};

// One Redis connection, for WATCH and MULTI. Its destructor returns once the connection is back in
// its pool. It is for one thread, and fails with CLOSED once its client is closed or destroyed.
class Connection {
 public:
  virtual ~Connection() = default;

  // Adds no prefix. After a REDIS_ERROR the connection can still be used.
  virtual absl::StatusOr<Reply> Execute(const Strings& args) = 0;
};

}  // namespace cistern::client

#endif  // CISTERN_CLIENTS_CPP_INCLUDE_CISTERN_CLIENT_STREAMS_H_
