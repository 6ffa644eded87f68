#include "service/rpc/engine/connection_cache.h"

#include <grpc/grpc.h>
#include <grpc/support/alloc.h>

#include <cstddef>

#include "absl/strings/string_view.h"
#include "service/rpc/engine/grpc_call.h"

namespace cistern::service::rpc {
namespace {

// gRPC spells a link-local address with its zone, as in [fe80::1%252]:80.
std::string WithoutZone(std::string peer) {
  const std::size_t zone = peer.find('%');
  if (zone != std::string::npos) peer.erase(zone, peer.find(']') - zone);
  return peer;
}

}  // namespace

const std::shared_ptr<CallerConnection>& ConnectionCache::Of(grpc::ServerContext& call) {
  // ServerContext::peer() would copy it once more.
  const std::unique_ptr<char, decltype(&gpr_free)> text(grpc_call_get_peer(call.c_call()),
                                                        gpr_free);
  const absl::string_view peer = text.get();
  if (connections_.size() >= kMostEntries) connections_.clear();
  std::shared_ptr<CallerConnection>& connection = connections_[peer];
  if (connection == nullptr || connection->closed) {
    connection = table_.Find(WithoutZone(PeerOf(call)));
  }
  return connection;
}

}  // namespace cistern::service::rpc
