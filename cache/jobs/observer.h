#ifndef CISTERN_CACHE_JOBS_OBSERVER_H_
#define CISTERN_CACHE_JOBS_OBSERVER_H_

#include <cstddef>
#include <cstdint>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "base/call_context.h"
#include "cache/cache.h"
#include "cache/value.h"

namespace cistern::cache {

// Is told how the operations of one request ended, and keeps every record of them: the counters,
// the hot keys and the slow-call log. For one thread at a time.
class Observer {
 public:
  // The request has been arriving since `start`. `grant` and `call` outlive the observer.
  Observer(const Grant& grant, const CallContext& call, OperationKind kind, TimePoint start,
           std::size_t request_bytes)
      : grant_(&grant), call_(&call), kind_(kind), start_(start), request_bytes_(request_bytes) {}

  // A key was read without failure. Its value must still be in `read`.
  void LookedUp(const KeyRead& read) {
    ++(read.near_hit ? lookups_.near_hits : read.value.found() ? lookups_.hits : lookups_.misses);
    grant_->cache->hot_keys().RecordRead(read.key, read.value.text().size(), start_);
  }

  // The request is a batch, which counts as its operations and not as one of its own.
  void BatchBegan() { counts_itself_ = false; }
  // Once for each operation of a batch.
  void OperationEnded(OperationKind kind, const absl::Status& outcome) {
    if (outcome.ok() && kind == streak_kind_) {
      ++streak_;
    } else {
      EndStreakWith(kind, outcome);
    }
  }

  // Once, last, and before the response is sent. `trace_id` is called only if it is needed.
  void RequestEnded(const absl::Status& outcome, std::size_t response_bytes,
                    absl::FunctionRef<std::string()> trace_id);

 private:
  void EndStreakWith(OperationKind kind, const absl::Status& outcome);
  void Count(OperationKind kind, const absl::Status& outcome, std::uint64_t times) const;

  const Grant* grant_;
  const CallContext* call_;
  OperationKind kind_;
  TimePoint start_;
  std::size_t request_bytes_;
  bool counts_itself_ = true;
  Lookups lookups_;
  // Successes of one kind in a row, which are counted together.
  OperationKind streak_kind_ = kind_;
  std::uint64_t streak_ = 0;
};

}  // namespace cistern::cache

#endif  // CISTERN_CACHE_JOBS_OBSERVER_H_
