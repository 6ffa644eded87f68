#ifndef CISTERN_BENCH_LOAD_LOAD_H_
#define CISTERN_BENCH_LOAD_LOAD_H_

#include <atomic>
#include <functional>

#include "bench/load/options.h"
#include "bench/load/report.h"

namespace cistern::bench {

// Connects, writes the keys, and sends the load until its count or its time is reached or `stop` is
// set. Calls `on_progress` once a second. Throws if a call fails before the load starts.
LoadReport RunLoad(const LoadOptions& options, const std::atomic<bool>& stop,
                   const std::function<void(const LoadReport&)>& on_progress);

}  // namespace cistern::bench

#endif  // CISTERN_BENCH_LOAD_LOAD_H_
