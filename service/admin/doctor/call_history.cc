#include "service/admin/doctor/call_history.h"

namespace cistern::service {

CallTally TallyOf(const cache::Cache& cache) {
  CallTally tally;
  for (const auto& row : cache.OperationCounts(cache::OutcomesBy::kCause)) {
    tally[{row.operation, row.outcome}] += row.count;
  }
  return tally;
}

CallTally Difference(const CallTally& earlier, CallTally later) {
  for (const auto& [labels, count] : earlier) later[labels] -= count;
  std::erase_if(later, [](const auto& entry) { return entry.second == 0; });
  return later;
}

void CallHistory::Sample(const cache::Registry& caches) {
  const TimePoint now = Now();
  const MutexLock lock(mutex_);
  if (now < next_sample_) return;
  next_sample_ = now + std::chrono::seconds(1);
  for (const auto& cache : caches.All()) {
    Past& past = by_cache_[cache->name()];
    if (std::exchange(past.cache, cache).lock() != cache) past.seconds.clear();
    const CallTally earlier = std::exchange(past.total, TallyOf(*cache));
    CallTally calls = Difference(earlier, past.total);
    if (!calls.empty()) past.seconds.push_back({now, std::move(calls)});
    std::erase_if(past.seconds, [now](const Second& second) { return now - second.end > kWindow; });
  }
}

std::vector<CallTally> CallHistory::Recent(const std::shared_ptr<cache::Cache>& cache) const {
  std::vector<CallTally> recent;
  const MutexLock lock(mutex_);
  CallTally sampled;
  if (const auto past = by_cache_.find(cache->name()); past != by_cache_.end()) {
    sampled = past->second.total;
    if (past->second.cache.lock() == cache) {
      for (const Second& second : past->second.seconds) recent.push_back(second.calls);
    }
  }
  CallTally unsampled = Difference(sampled, TallyOf(*cache));
  if (!unsampled.empty()) recent.push_back(std::move(unsampled));
  return recent;
}

}  // namespace cistern::service
