#include "service/rpc/port.h"

#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/resource_quota.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include <algorithm>
#include <chrono>
#include <deque>
#include <limits>
#include <stdexcept>
#include <utility>

#include "absl/synchronization/mutex.h"
#include "service/rpc/engine/poller.h"
#include "service/rpc/engine/routes.h"
#include "service/rpc/transport/goaway.h"

namespace cistern::service::rpc {
namespace {

// Reflection alone is served synchronously, with a thread for each open call.
constexpr int kMaxReflectionThreads = 16;

int ClampToInt(std::uint64_t value) {
  return static_cast<int>(std::min<std::uint64_t>(value, std::numeric_limits<int>::max()));
}

int Milliseconds(Duration span) {
  return ClampToInt(std::chrono::ceil<std::chrono::milliseconds>(span).count());
}

void BoundMemory(std::size_t largest_request, grpc::ResourceQuota& quota,
                 grpc::ServerBuilder& builder) {
  builder.SetMaxReceiveMessageSize(ClampToInt(largest_request));
  builder.AddChannelArgument(GRPC_ARG_MAX_METADATA_SIZE, Port::kMaxHeaderBytes);
  builder.SetResourceQuota(quota.SetMaxThreads(kMaxReflectionThreads));
  // Keeps the flow-control window at 64 KiB, where gRPC would let each unread call send megabytes.
  builder.AddChannelArgument(GRPC_ARG_HTTP2_BDP_PROBE, 0);
  // gRPC inflates a message whole before it looks at its size.
  builder.SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_DEFLATE, false);
  builder.SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_GZIP, false);
}

void TuneConnections(const Port::Options& options, grpc::ServerBuilder& builder) {
  // Callers may ping as they like, and ours find a caller that vanished while it held a lease.
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PING_STRIKES, 0);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, Milliseconds(std::chrono::minutes(1)));
  builder.AddChannelArgument(GRPC_ARG_SERVER_HANDSHAKE_TIMEOUT_MS,
                             Milliseconds(std::chrono::seconds(20)));
  builder.AddChannelArgument(GRPC_ARG_ENABLE_CHANNELZ, 0);
  if (options.max_connection_age > Duration::zero()) {
    builder.AddChannelArgument(GRPC_ARG_MAX_CONNECTION_AGE_MS,
                               Milliseconds(options.max_connection_age));
  }
}

}  // namespace

struct Port::State {
  Acceptor& acceptor;
  const std::size_t largest_request;
  grpc::ResourceQuota quota;
  std::deque<Routes> routes;
  std::deque<Poller> pollers;
  std::unique_ptr<grpc::experimental::ExternalConnectionAcceptor> intake;
  std::unique_ptr<grpc::Server> server;
};

Port::Port(Acceptor& acceptor, Options options)
    : state_(new State{acceptor, options.limits->max_bytes + kOversizeMargin}) {
  // Debian's Abseil checks the order of every gRPC lock, under one lock for the whole process.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  grpc::ServerBuilder builder;
  SetTransportBytes(options.transport_bytes);
  BoundMemory(state_->largest_request, state_->quota, builder);
  TuneConnections(options, builder);
  state_->intake = builder.experimental().AddExternalConnectionAcceptor(
      grpc::ServerBuilder::experimental_type::ExternalConnectionType::FROM_FD,
      options.certificates != nullptr ? options.certificates->MakeCredentials()
                                      : grpc::InsecureServerCredentials());
  for (Service& service : options.services) {
    builder.RegisterService(&state_->routes.emplace_back(std::move(service), *options.stats));
  }
  for (int i = 0; i < options.threads; ++i) {
    state_->pollers.emplace_back(builder.AddCompletionQueue(), *options.limits);
  }
  state_->server = builder.BuildAndStart();
  if (!state_->server) throw std::runtime_error("gRPC did not start");

  for (Poller& poller : state_->pollers) poller.Start(state_->routes, options.nap);
  acceptor.Start([this](int socket) {
    grpc::experimental::ExternalConnectionAcceptor::NewConnectionParameters connection;
    connection.fd = socket;
    connection.listener_fd = socket;  // gRPC 1.83 has no use for it, but refuses -1.
    state_->intake->HandleNewConnection(&connection);
  });
}

Port::~Port() {
  state_->acceptor.Close();
  state_->server->Shutdown(std::chrono::system_clock::now());
  for (Poller& poller : state_->pollers) poller.Stop();
}

void Port::SetTransportBytes(std::size_t bytes) {
  state_->quota.Resize(std::max(bytes, 2 * state_->largest_request));
}

void Port::TurnCallersAway() {
  state_->acceptor.Close();
  SendGoaway(*state_->server);
}

void Port::DrainLongCalls() {
  for (Poller& poller : state_->pollers) poller.Drain();
}

Port::Activity Port::activity() const {
  Activity total;
  for (const Poller& poller : state_->pollers) {
    total.accepted += poller.accepted_calls();
    total.open += poller.open_calls();
  }
  return total;
}

}  // namespace cistern::service::rpc
