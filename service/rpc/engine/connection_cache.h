#ifndef CISTERN_SERVICE_RPC_ENGINE_CONNECTION_CACHE_H_
#define CISTERN_SERVICE_RPC_ENGINE_CONNECTION_CACHE_H_

#include <grpcpp/server_context.h>

#include <array>
#include <memory>
#include <string>

#include "service/rpc/callers/connection_table.h"

namespace cistern::service::rpc {

// Finds a call's connection, mostly without the table's lock. For one thread.
class ConnectionCache {
 public:
  explicit ConnectionCache(const ConnectionTable& table) : table_(table) {}

  // gRPC names a call's connection only by its peer.
  const std::shared_ptr<CallerConnection>& Of(grpc::ServerContext& call);

 private:
  struct Entry {
    std::string peer;  // As gRPC spells it.
    std::shared_ptr<CallerConnection> connection;
  };

  const ConnectionTable& table_;
  std::array<Entry, 1024> entries_;  // By the hash of the peer.
};

}  // namespace cistern::service::rpc

#endif  // CISTERN_SERVICE_RPC_ENGINE_CONNECTION_CACHE_H_
