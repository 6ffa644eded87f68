#ifndef CISTERN_SERVICE_RPC_ENGINE_SEAT_H_
#define CISTERN_SERVICE_RPC_ENGINE_SEAT_H_

#include <grpcpp/server_context.h>

#include <memory>

#include "absl/status/status.h"
#include "base/ledger.h"
#include "service/rpc/call.h"
#include "service/rpc/callers/connection_table.h"
#include "service/rpc/engine/poller.h"
#include "service/rpc/engine/routes.h"

namespace cistern::service::rpc {

// What every call holds of its poller, its connection and the ledger. It keeps the poller from
// stopping, so it must be the part of a call that is destroyed last, which may be on any thread.
class Seat {
 public:
  Seat(const Seat&) = delete;
  Seat& operator=(const Seat&) = delete;

 protected:
  Seat(Poller& poller, const Route& route);
  ~Seat();

  // Counts a call that has arrived, and gives the gate's refusal or OVERLOADED if it must not be
  // read. On the poller's thread, as is Vacate().
  absl::Status Take(const Call& call, grpc::ServerContext& grpc);
  // From now on, a drain does not wait for the call.
  void Vacate();

  Poller& poller() const { return poller_; }
  const Route& route() const { return route_; }
  // REQUIRES: Take() has been called.
  Uploads& uploads() const { return connection_->uploads; }

 private:
  absl::Status ChargeFor(const OpenCalls::Opening& opening);

  Poller& poller_;
  const Route& route_;
  std::shared_ptr<CallerConnection> connection_;
  Charge charge_;
  bool taken_ = false;
};

// Counts a call that is refused for want of memory, before its cache is known.
void CountOverload();

}  // namespace cistern::service::rpc

#endif  // CISTERN_SERVICE_RPC_ENGINE_SEAT_H_
