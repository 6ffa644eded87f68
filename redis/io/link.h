#ifndef CISTERN_REDIS_IO_LINK_H_
#define CISTERN_REDIS_IO_LINK_H_

#include <atomic>

#include "pool/clock.h"
#include "pool/histogram.h"

namespace cistern::redis {

// What the connections to one node share: limits that may change under them, and their figures.
struct Link {
  std::atomic<Duration> command_timeout = kOff;
  // Replies that belong to no caller, such as pushes and COMMAND, may be this large.
  static constexpr std::size_t kMaxUnclaimedReply = std::size_t{64} << 20;

  Histogram roundtrip{kDurationBounds};
  Histogram commands_per_write{kSizeBounds};
};

}  // namespace cistern::redis

#endif  // CISTERN_REDIS_IO_LINK_H_
