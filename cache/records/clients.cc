#include "cache/records/clients.h"

namespace cistern::cache {

OperationCounters& ClientState::CountersOn(const std::string& cache) {
  const MutexLock lock(mutex_);
  return counters_[cache];
}

const OperationCounters* ClientState::FindCountersOn(const std::string& cache) const {
  const MutexLock lock(mutex_);
  const auto found = counters_.find(cache);
  return found == counters_.end() ? nullptr : &found->second;
}

ClientState& Clients::Named(const std::string& name) {
  const MutexLock lock(mutex_);
  return clients_.try_emplace(name, name).first->second;
}

std::vector<OperationCount> Clients::CountsOn(const std::string& cache, OutcomesBy by) const {
  std::vector<OperationCount> counts;
  const MutexLock lock(mutex_);
  for (const auto& entry : clients_) {
    const OperationCounters* counters = entry.second.FindCountersOn(cache);
    if (counters == nullptr) continue;
    counters->ForEach(by, [&](auto operation, auto outcome, std::uint64_t count) {
      counts.push_back({entry.first, operation, outcome, count});
    });
  }
  return counts;
}

}  // namespace cistern::cache
