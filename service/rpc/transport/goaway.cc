#include "service/rpc/transport/goaway.h"

#include <grpcpp/alarm.h>

#include <chrono>
#include <future>
#include <memory>

// The library exports this method and installs no header for it. If a release drops it, the link
// fails; if one changes its meaning, the drain tests do.
namespace grpc_core {
class Server {
 public:
  void SendGoaways();
};
}  // namespace grpc_core

namespace cistern::service::rpc {

void SendGoaway(grpc::Server& server) {
  // The method must run within gRPC's own execution context, as an alarm's callback does.
  const auto sent = std::make_shared<std::promise<void>>();
  const std::future<void> done = sent->get_future();
  grpc::Alarm alarm;
  alarm.Set(std::chrono::system_clock::now(), [&server, sent](bool /*ok*/) {
    reinterpret_cast<grpc_core::Server*>(server.c_server())->SendGoaways();
    sent->set_value();
  });
  done.wait();
}

}  // namespace cistern::service::rpc
