#ifndef CISTERN_REDIS_IO_LINK_H_
#define CISTERN_REDIS_IO_LINK_H_

#include <atomic>

#include "base/ledger.h"
#include "base/per_thread.h"
#include "pool/clock.h"
#include "pool/histogram.h"

namespace cistern::redis {

// What the connections to one node share: limits that may change under them, and their figures.
// Thread-safe.
struct Link {
  struct Figures {
    Histogram roundtrip{kDurationBounds};
    Histogram commands_per_write{kSizeBounds};
  };

  // One of the figures, over all loops.
  HistogramSnapshot Sum(Histogram Figures::* figure) const {
    HistogramSnapshot sum = (Figures().*figure).Snapshot();
    figures.ForEach([&](const Figures& of_loop) { sum += (of_loop.*figure).Snapshot(); });
    return sum;
  }

  std::atomic<Duration> command_timeout = kOff;
  // Pays for large pushed messages while they arrive. Null, or set before the first connection.
  Account* account = nullptr;
  LazyPerThread<Figures> figures;
};

}  // namespace cistern::redis

#endif  // CISTERN_REDIS_IO_LINK_H_
