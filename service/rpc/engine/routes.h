#ifndef CISTERN_SERVICE_RPC_ENGINE_ROUTES_H_
#define CISTERN_SERVICE_RPC_ENGINE_ROUTES_H_

#include <grpcpp/impl/service_type.h>

#include <deque>
#include <string>

#include "absl/status/status.h"
#include "metrics/rpc_stats.h"
#include "service/rpc/callers/uploads.h"
#include "service/rpc/service.h"

namespace cistern::service::rpc {

class Routes;

// One method, as gRPC knows it.
struct Route {
  // What the service's gate says of `call`.
  absl::Status Screen(const Call& call) const;

  Routes& routes;
  const Service& service;
  const Service::Method& method;
  Upload::Kind kind;
  int index;
  std::string path;
  metrics::RpcCounters& counters;
};

// Registers a Service's methods as taking and giving raw bytes, which is what generated code does
// for its WithRawMethod classes.
class Routes : public grpc::Service {
 public:
  Routes(rpc::Service service, metrics::RpcStats& stats);

  const std::deque<Route>& all() const { return routes_; }

  using grpc::Service::RequestAsyncBidiStreaming;
  using grpc::Service::RequestAsyncClientStreaming;

 private:
  const rpc::Service service_;
  std::deque<Route> routes_;
};

}  // namespace cistern::service::rpc

#endif  // CISTERN_SERVICE_RPC_ENGINE_ROUTES_H_
