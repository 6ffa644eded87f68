#include "service/rpc/callers/upload_estimate.h"

#include <algorithm>
#include <chrono>

namespace cistern::service::rpc {
namespace {

constexpr std::chrono::duration<double> kDoubtFadesIn = std::chrono::seconds(2);
// Keeps pings from adding up over days. Keepalive ends a stalled upload long before this.
constexpr std::chrono::duration<double> kAllFadesIn = std::chrono::minutes(5);

}  // namespace

void UploadEstimate::Update(const Change& change) {
  const double faded_doubt = std::min(change.elapsed / kDoubtFadesIn, 1.0);
  bytes_ -= std::min(bytes_, doubtful_) * faded_doubt;
  doubtful_ -= doubtful_ * faded_doubt;
  bytes_ -= bytes_ * std::min(change.elapsed / kAllFadesIn, 1.0);

  bytes_ += static_cast<double>(change.received) - static_cast<double>(change.explained);
  bytes_ = std::max(bytes_, 0.0);
  doubtful_ += static_cast<double>(change.discarded);
}

void UploadEstimate::LimitTo(std::size_t most) {
  bytes_ = std::min(bytes_, static_cast<double>(most));
  if (most == 0) doubtful_ = 0;
}

}  // namespace cistern::service::rpc
