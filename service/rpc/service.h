#ifndef CISTERN_SERVICE_RPC_SERVICE_H_
#define CISTERN_SERVICE_RPC_SERVICE_H_

#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "absl/status/status.h"
#include "service/rpc/call.h"
#include "service/rpc/stream.h"

namespace cistern::service::rpc {

using UnaryHandler = std::function<void(UnaryCall&, const Payload&)>;
using StreamFactory = std::function<std::shared_ptr<StreamHandler>(std::shared_ptr<Stream>)>;

// The handlers of one service of a linked .proto file. A method without one is UNIMPLEMENTED.
struct Service {
  struct Method {
    std::string name;  // Such as "Get".
    std::variant<UnaryHandler, StreamFactory> handler;
  };

  std::string name;  // Such as "cistern.v1.CacheService".
  std::vector<Method> methods;
  // If set, a call that it fails never reaches its handler.
  std::function<absl::Status(const Call&)> gate;
};

// Makes a Handler(stream, shared) for each call. `shared` outlives the port.
template <typename Handler, typename Shared>
StreamFactory StreamsOf(Shared& shared) {
  return [&shared](std::shared_ptr<Stream> stream) {
    return std::make_shared<Handler>(std::move(stream), shared);
  };
}

}  // namespace cistern::service::rpc

#endif  // CISTERN_SERVICE_RPC_SERVICE_H_
