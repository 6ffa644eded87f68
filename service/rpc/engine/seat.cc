#include "service/rpc/engine/seat.h"

#include <atomic>
#include <utility>

#include "base/errors.h"
#include "metrics/refusals.h"

namespace cistern::service::rpc {

Seat::Seat(Poller& poller, const Route& route) : poller_(poller), route_(route) {
  ++poller_.counts().seats;
}

Seat::~Seat() {
  Vacate();
  charge_.Reset();
  if (connection_ != nullptr) --connection_->open_calls;
  --poller_.counts().seats;
}

absl::Status Seat::Take(const Call& call, grpc::ServerContext& grpc) {
  taken_ = true;
  ++poller_.counts().open;
  ++poller_.counts().accepted;
  route_.counters.CountStart();
  connection_ = poller_.connections().Of(grpc);
  connection_->last_call.store(call.start_time(), std::memory_order_relaxed);

  OpenCalls::Opening opening{.is_stream = route_.kind != Upload::Kind::kUnary,
                             .calls_on_connection = ++connection_->open_calls};
  for (const auto& [name, value] : grpc.client_metadata()) {
    ++opening.header_count;
    opening.header_bytes += name.size() + value.size();
  }
  uploads().Explain(UploadEstimate::ForHeaders(opening.header_bytes));

  absl::Status refusal = route_.Screen(call);
  if (refusal.ok()) refusal = ChargeFor(opening);
  if (!refusal.ok()) uploads().NoteUnread();
  return refusal;
}

absl::Status Seat::ChargeFor(const OpenCalls::Opening& opening) {
  absl::StatusOr<Charge> charge = poller_.open_calls().Open(opening);
  if (!charge.ok()) {
    CountOverload();
    return charge.status();
  }
  charge_ = *std::move(charge);
  return absl::OkStatus();
}

void Seat::Vacate() {
  if (std::exchange(taken_, false)) --poller_.counts().open;
}

void CountOverload() { ++metrics::RefusedRequests(Reason::kOverloaded); }

}  // namespace cistern::service::rpc
