#include "service/rpc/transport/flow_control.h"

#include <grpcpp/version_info.h>

#include <cstdlib>

#if GRPC_CPP_VERSION_MAJOR == 1 && GRPC_CPP_VERSION_MINOR == 51

// In this version the lookahead argument leaves the connection's window at 64 KiB. Only bandwidth
// probing widens that, and only this hook, which is exported without a header, sets how far.
namespace grpc_core::chttp2 {
class TestOnlyTransportTargetWindowEstimatesMocker {
 public:
  virtual ~TestOnlyTransportTargetWindowEstimatesMocker() = default;
  virtual double ComputeNextTargetInitialWindowSizeFromPeriodicUpdate(double estimate) = 0;
};
extern TestOnlyTransportTargetWindowEstimatesMocker*
    g_test_only_transport_target_window_estimates_mocker;
}  // namespace grpc_core::chttp2

namespace cistern::service::rpc {
namespace {

struct FixedWindow final : grpc_core::chttp2::TestOnlyTransportTargetWindowEstimatesMocker {
  explicit FixedWindow(int window) : bytes(window) {}
  double ComputeNextTargetInitialWindowSizeFromPeriodicUpdate(double /*estimate*/) override {
    return bytes;
  }
  const int bytes;
};

// Whether probing is needed, and will now arrive at `bytes`.
bool ProbeForWindow(int bytes) {
  if (bytes <= 64 << 10) return false;
  static auto* const window = new FixedWindow(bytes);  // gRPC's threads may outlive main().
  grpc_core::chttp2::g_test_only_transport_target_window_estimates_mocker = window;
  return true;
}

}  // namespace

// With this experiment on, gRPC ignores the limit on a read's size.
void ChooseSmallReadBuffers() { setenv("GRPC_EXPERIMENTS", "-tcp_read_chunks", /*replace=*/0); }

std::size_t QuotaForOpenCalls(std::size_t bytes) { return bytes / 2; }

}  // namespace cistern::service::rpc

#else

namespace cistern::service::rpc {
namespace {

bool ProbeForWindow(int /*bytes*/) { return false; }

}  // namespace

void ChooseSmallReadBuffers() {}

std::size_t QuotaForOpenCalls(std::size_t bytes) { return bytes; }

}  // namespace cistern::service::rpc

#endif

namespace cistern::service::rpc {

void FixUploadWindow(int bytes, grpc::ServerBuilder& builder) {
  builder.AddChannelArgument(GRPC_ARG_HTTP2_STREAM_LOOKAHEAD_BYTES, bytes);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_BDP_PROBE, ProbeForWindow(bytes) ? 1 : 0);
}

void LimitReadBuffers(grpc::ServerBuilder& builder) {
  // With gRPC's own header, a buffer just fits the allocator's block of 64 KiB.
  builder.AddChannelArgument(GRPC_ARG_TCP_MAX_READ_CHUNK_SIZE, (64 << 10) - 128);
}

}  // namespace cistern::service::rpc
