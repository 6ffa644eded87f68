#include "cache/jobs/observer.h"

#include <utility>

namespace cistern::cache {

void Observer::EndStreakWith(OperationKind kind, const absl::Status& outcome) {
  if (!outcome.ok()) return Count(kind, outcome, 1);
  Count(std::exchange(streak_kind_, kind), absl::OkStatus(), std::exchange(streak_, 1));
}

void Observer::RequestEnded(const absl::Status& outcome, std::size_t response_bytes,
                            absl::FunctionRef<std::string()> trace_id) {
  Count(streak_kind_, absl::OkStatus(), streak_);
  if (counts_itself_) Count(kind_, outcome, 1);
  Cache& cache = *grant_->cache;
  cache.lookups().Add(lookups_);
  if (!cache.slow_calls().IsSlow(start_)) return;
  cache.slow_calls().Write({.call = *call_,
                            .cache = cache.name(),
                            .outcome = Outcome(outcome, call_->departure()),
                            .total = Now() - start_,
                            .request_bytes = request_bytes_,
                            .response_bytes = response_bytes,
                            .trace_id = trace_id()});
}

void Observer::Count(OperationKind kind, const absl::Status& outcome, std::uint64_t times) const {
  if (times == 0) return;
  grant_->counters.Count(kind, Outcome(outcome, call_->departure(), call_->waits_on_purpose),
                         times);
}

}  // namespace cistern::cache
