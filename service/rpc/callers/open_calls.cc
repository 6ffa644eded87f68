#include "service/rpc/callers/open_calls.h"

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "base/errors.h"
#include "service/rpc/callers/uploads.h"

namespace cistern::service::rpc {
namespace {

// gRPC keeps each header in a list, an array and a map.
constexpr std::size_t kBytesPerHeader = 256;
// This much of the headers is part of kOpenCallBytes.
constexpr std::size_t kOrdinaryHeaderBytes = std::size_t{4} << 10;
// A connection with a stream is not idle, so its first stream answers for it.
constexpr std::size_t kCallerConnectionBytes = std::size_t{32} << 10;

std::size_t WeightOf(const OpenCalls::Opening& call) {
  const std::size_t headers = call.header_bytes + call.header_count * kBytesPerHeader;
  std::size_t bytes = headers - std::min(headers, kOrdinaryHeaderBytes);
  if (call.is_stream) bytes += kOpenCallBytes;
  if (call.is_stream && call.calls_on_connection == 1) bytes += kCallerConnectionBytes;
  return bytes;
}

}  // namespace

absl::StatusOr<Charge> OpenCalls::Open(const Opening& call) {
  const std::size_t bytes = WeightOf(call);
  if (bytes == 0) return Charge();
  std::optional<Charge> charge = account_.TryCharge(bytes);
  if (!charge && call.calls_on_connection <= kCallsWithReserve) charge = reserve_.TryCharge(bytes);
  if (charge) return *std::move(charge);
  return MakeError(
      Reason::kOverloaded,
      fmt::format("limits.max_pending_bytes has no room for {}, which counts as {} bytes: open "
                  "streams and large headers hold {} bytes of it, and may hold {}",
                  call.is_stream ? "another stream" : "this call's headers", bytes, account_.used(),
                  account_.limit()));
}

}  // namespace cistern::service::rpc
