#include "redis/pooling/node_health.h"

#include <algorithm>
#include <string_view>
#include <vector>

#include "base/errors.h"
#include "redis/protocol/server_error.h"

namespace cistern::redis {
namespace {

constexpr Duration kBetweenProbes = std::chrono::milliseconds(250);

// The reason does not tell: a connect that timed out is as unreachable as one that was refused, and
// a caller's own deadline is a TIMEOUT too.
bool IsSilence(const absl::Status& status) {
  if (status.ok()) return false;
  const Reason reason = ReasonOf(status);
  return (reason == Reason::kTimeout || reason == Reason::kRedisUnreachable) &&
         MessageOf(status).find("no answer within") != std::string_view::npos;
}

// A node that refuses PING for good, as an ACL may have it, still serves.
absl::Status OutcomeOfPing(const absl::StatusOr<std::vector<Reply>>& replies) {
  if (!replies.ok()) return replies.status();
  if (!replies->front().is_error()) return absl::OkStatus();
  const absl::Status refusal = FromServerError(replies->front().text);
  return ReasonOf(refusal) == Reason::kRedisError ? absl::OkStatus() : refusal;
}

}  // namespace

void NodeHealth::Report(const absl::Status& cause) {
  const bool silent = IsSilence(cause);
  const std::lock_guard lock(mutex_);
  if (silent) silence_.cause = cause;
  if (sound_.exchange(false)) ScheduleProbe();
}

void NodeHealth::Doubt() {
  const std::lock_guard lock(mutex_);
  if (Now() >= next_probe_ && sound_.exchange(false)) ScheduleProbe();
}

NodeHealth::Silence NodeHealth::silence() const {
  const std::lock_guard lock(mutex_);
  return silence_;
}

void NodeHealth::ScheduleProbe() {
  runtime_.main_loop().PostAfter(std::max(next_probe_ - Now(), Duration::zero()), weak_from_this(),
                                 &NodeHealth::Probe);
}

void NodeHealth::Probe() {
  if (stopped_ || runtime_.closed()) return;
  {
    const std::lock_guard lock(mutex_);
    next_probe_ = Now() + kBetweenProbes;
  }
  const auto finish = [weak = weak_from_this()](const absl::Status& outcome) {
    if (const auto self = weak.lock()) self->OnProbed(outcome);
  };
  Connector& connector = *endpoint_->profile->connector;
  connector.Connect(CheckupRequest(*endpoint_, "probe"), [finish](const auto& connection) {
    if (!connection.ok()) return finish(connection.status());
    (*connection)->Call({{"PING"}}, [connection = *connection, finish](const auto& replies) {
      connection->Close(NoLongerNeeded());
      finish(OutcomeOfPing(replies));
    });
  });
}

void NodeHealth::OnProbed(const absl::Status& outcome) {
  const std::lock_guard lock(mutex_);
  silence_ = IsSilence(outcome) ? Silence{.cause = outcome, .confirmed = true} : Silence();
  sound_ = outcome.ok();
  if (!outcome.ok()) ScheduleProbe();
}

}  // namespace cistern::redis
