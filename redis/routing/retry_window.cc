#include "redis/routing/retry_window.h"

#include <algorithm>

namespace cistern::redis {
namespace {

constexpr Duration kRetryWindowWithoutTimeout = std::chrono::seconds(2);
constexpr Duration kRecentTopology = std::chrono::milliseconds(400);
constexpr Duration kLongestTopologyWait = std::chrono::milliseconds(500);

}  // namespace

RetryWindow::Terms RetryWindow::TermsAt(TimePoint now, int retries, const CallContext& call,
                                        const NodeMap& nodes) {
  if (end_ == kNever) {
    const Duration timeout = nodes.command_timeout();
    end_ = now + (timeout < Duration::zero() ? kRetryWindowWithoutTimeout : timeout);
  }
  const Duration pause = std::min(kFirstPause * (1 << std::min(retries, 8)), kLongestPause);
  return {.at_once = retries < kPromptTries && !call.IsOver(now),
          .after_pause = now < end_ && !call.IsOver(now + pause + kTimeToAnswer),
          .pause = pause};
}

bool RetryWindow::ShouldAwaitTopology(TimePoint now, const CallContext& call,
                                      const NodeMap& nodes) {
  first_failure_ = std::min(first_failure_, now);
  return nodes.UncheckedSince(first_failure_ - kRecentTopology) &&
         now < first_failure_ + kLongestTopologyWait && !call.IsOver(now + kTimeToAnswer);
}

}  // namespace cistern::redis
