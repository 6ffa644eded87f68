#ifndef CISTERN_SERVICE_RPC_ENGINE_CONNECTION_CACHE_H_
#define CISTERN_SERVICE_RPC_ENGINE_CONNECTION_CACHE_H_

#include <grpcpp/server_context.h>

#include <cstddef>
#include <memory>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "service/rpc/callers/connection_table.h"

namespace cistern::service::rpc {

// Finds a call's connection, mostly without the table's lock. For one thread.
class ConnectionCache {
 public:
  explicit ConnectionCache(const ConnectionTable& table) : table_(table) {}

  // gRPC names a call's connection only by its peer.
  const std::shared_ptr<CallerConnection>& Of(grpc::ServerContext& call);

 private:
  // Past this many it starts afresh, which is how closed connections are forgotten.
  static constexpr std::size_t kMostEntries = 4096;

  const ConnectionTable& table_;
  // By the peer, as gRPC spells it.
  absl::flat_hash_map<std::string, std::shared_ptr<CallerConnection>> connections_;
};

}  // namespace cistern::service::rpc

#endif  // CISTERN_SERVICE_RPC_ENGINE_CONNECTION_CACHE_H_
