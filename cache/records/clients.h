#ifndef CISTERN_CACHE_RECORDS_CLIENTS_H_
#define CISTERN_CACHE_RECORDS_CLIENTS_H_

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "cache/records/counters.h"
#include "pool/mutex.h"

namespace cistern::cache {

// What Cistern keeps about one client. It outlives reloads, which replace the client's token, its
// grants and perhaps its caches. Thread-safe.
class ClientState {
 public:
  explicit ClientState(std::string name) : name_(std::move(name)) {}

  const std::string& name() const { return name_; }
  // Made at first use. They stay where they are.
  OperationCounters& CountersOn(const std::string& cache);
  // Null if the client has never had a grant for `cache`.
  const OperationCounters* FindCountersOn(const std::string& cache) const;

 private:
  const std::string name_;
  mutable Mutex mutex_;
  std::map<std::string, OperationCounters> counters_ ABSL_GUARDED_BY(mutex_);  // By cache.
};

struct OperationCount {
  std::string client;
  std::string_view operation;
  std::string_view outcome;
  std::uint64_t count = 0;
};

// Every client that the configuration has named since the start. Thread-safe; for cold paths.
class Clients {
 public:
  // Made at first use. It lives as long as this does.
  ClientState& Named(const std::string& name);

  // The counts of all clients on one cache, less the zeros.
  std::vector<OperationCount> CountsOn(const std::string& cache, OutcomesBy by) const;

 private:
  mutable Mutex mutex_;
  std::map<std::string, ClientState> clients_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace cistern::cache

#endif  // CISTERN_CACHE_RECORDS_CLIENTS_H_
