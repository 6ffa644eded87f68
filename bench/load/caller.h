#ifndef CISTERN_BENCH_LOAD_CALLER_H_
#define CISTERN_BENCH_LOAD_CALLER_H_

#include <functional>
#include <memory>

#include "bench/load/options.h"
#include "bench/load/report.h"
#include "bench/load/shared_stream.h"
#include "bench/load/workload.h"
#include "cistern/v1/cache.grpc.pb.h"

namespace cistern::bench {

// Keeps one message in flight. It is the tag of its own operations on `queue`, whose one thread
// calls Proceed. Send and Close may be called from any thread, while nothing is in flight.
class Caller : public Proceeder {
 public:
  struct Setup {
    const LoadOptions& options;
    Workload& workload;
    v1::CacheService::Stub& stub;
    grpc::CompletionQueue& queue;
    SharedStream& shared_stream;  // That of `stub`.
    Workload::Random random;
    // Called on the queue's thread after each Send. The next Send may start inside it.
    std::function<void(const Outcomes&)> on_answer;
  };

  // One for `setup.options.mode`.
  static std::unique_ptr<Caller> Make(Setup setup);

  virtual void Send(int operations) = 0;
  // Ends what is open, and calls `on_closed` after the last operation on the queue.
  virtual void Close(std::function<void()> on_closed) { on_closed(); }
};

}  // namespace cistern::bench

#endif  // CISTERN_BENCH_LOAD_CALLER_H_
