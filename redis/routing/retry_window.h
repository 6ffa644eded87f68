#ifndef CISTERN_REDIS_ROUTING_RETRY_WINDOW_H_
#define CISTERN_REDIS_ROUTING_RETRY_WINDOW_H_

#include <chrono>

#include "base/call_context.h"
#include "redis/routing/node_map.h"

namespace cistern::redis {

// For how long one batch goes on trying, and with what pauses.
class RetryWindow {
 public:
  static constexpr int kPromptTries = 3;  // Of one wave, with no pause.
  static constexpr Duration kFirstPause = std::chrono::milliseconds(2);
  static constexpr Duration kLongestPause = std::chrono::milliseconds(100);
  // Left before the deadline, so that the caller reads the cause and not a bare DEADLINE_EXCEEDED.
  static constexpr Duration kTimeToAnswer = std::chrono::milliseconds(25);

  // How a wave that has failed may be tried again.
  struct Terms {
    bool at_once = false;
    bool after_pause = false;
    Duration pause{};
  };

  // `retries` is the number that the wave has had. The window opens at the first call, and lasts
  // for `command_timeout`.
  Terms TermsAt(TimePoint now, int retries, const CallContext& call, const NodeMap& nodes);

  // Whether a batch that got no connection should wait for a discovery before it gives up: the
  // first call to find a node gone may be the first news of a failover that is long over. While
  // calls keep failing, discoveries keep the topology recent, and none waits.
  bool ShouldAwaitTopology(TimePoint now, const CallContext& call, const NodeMap& nodes);

 private:
  TimePoint first_failure_ = kNever;
  TimePoint end_ = kNever;
};

}  // namespace cistern::redis

#endif  // CISTERN_REDIS_ROUTING_RETRY_WINDOW_H_
