#include "redis/pooling/node_health.h"

#include <algorithm>
#include <vector>

#include "base/errors.h"
#include "redis/io/coroutines.h"
#include "redis/protocol/server_error.h"

namespace cistern::redis {
namespace {

constexpr Duration kBetweenProbes = std::chrono::milliseconds(250);

// A node that refuses PING for good, as an ACL may have it, still serves.
absl::Status OutcomeOfPing(const absl::StatusOr<std::vector<Reply>>& replies) {
  if (!replies.ok()) return replies.status();
  if (!replies->front().is_error()) return absl::OkStatus();
  const absl::Status refusal = FromServerError(replies->front().text);
  return ReasonOf(refusal) == Reason::kRedisError ? absl::OkStatus() : refusal;
}

}  // namespace

void NodeHealth::Report(const absl::Status& cause) {
  const bool silent = IsSilence(CauseOf(cause));
  const MutexLock lock(mutex_);
  if (silent) silence_.cause = cause;
  if (sound_.exchange(false)) ScheduleProbe();
}

void NodeHealth::Doubt() {
  const MutexLock lock(mutex_);
  if (Now() >= next_probe_ && sound_.exchange(false)) ScheduleProbe();
}

NodeHealth::Silence NodeHealth::silence() const {
  const MutexLock lock(mutex_);
  return silence_;
}

void NodeHealth::ScheduleProbe() {
  runtime_.main_loop().PostAfter(std::max(next_probe_ - Now(), Duration::zero()), weak_from_this(),
                                 &NodeHealth::Probe);
}

void NodeHealth::Probe() {
  if (stopped_ || runtime_.closed()) return;
  {
    const MutexLock lock(mutex_);
    next_probe_ = Now() + kBetweenProbes;
  }
  const auto finish = [weak = weak_from_this()](const absl::Status& outcome) {
    if (const auto self = weak.lock()) self->OnProbed(outcome);
  };
  Loop& loop = runtime_.main_loop();
  Spawn(loop,
        ConnectAndCall(loop, endpoint_->profile->connector, CheckupRequest(*endpoint_, "probe"),
                       {{"PING"}}),
        [finish](const auto& replies) { finish(OutcomeOfPing(replies)); });
}

void NodeHealth::OnProbed(const absl::Status& outcome) {
  const MutexLock lock(mutex_);
  silence_ = IsSilence(CauseOf(outcome)) ? Silence{.cause = outcome, .confirmed = true} : Silence();
  sound_ = outcome.ok();
  if (!outcome.ok()) ScheduleProbe();
}

}  // namespace cistern::redis
