#ifndef CISTERN_SERVICE_ADMIN_DOCTOR_CALL_HISTORY_H_
#define CISTERN_SERVICE_ADMIN_DOCTOR_CALL_HISTORY_H_

#include <chrono>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "cache/registry.h"
#include "pool/mutex.h"

namespace cistern::service {

// Operations, by the static text of their label `operation` and of their outcome's cause.
using CallTally = std::map<std::pair<std::string_view, std::string_view>, std::uint64_t>;

// Of all clients, on every cache that has had this name.
CallTally TallyOf(const cache::Cache& cache);
// What was counted between two tallies of one cache. It holds no zeros.
CallTally Difference(const CallTally& earlier, CallTally later);

// Turns the caches' running counts into recent ones, at no cost to a call. Thread-safe.
class CallHistory {
 public:
  static constexpr Duration kWindow = std::chrono::seconds(30);

  // Call it at least once a second.
  void Sample(const cache::Registry& caches);

  // The operations that ended within kWindow, about a second to each tally, and the latest last.
  // Seconds without any are left out.
  std::vector<CallTally> Recent(const std::shared_ptr<cache::Cache>& cache) const;

 private:
  struct Second {
    TimePoint end;
    CallTally calls;
  };
  struct Past {
    // Whose `seconds` these are. A reload that replaces a cache may have mended it.
    std::weak_ptr<cache::Cache> cache;
    CallTally total;  // At the last sample.
    std::deque<Second> seconds;
  };

  mutable Mutex mutex_;
  TimePoint next_sample_ ABSL_GUARDED_BY(mutex_);
  std::map<std::string, Past> by_cache_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace cistern::service

#endif  // CISTERN_SERVICE_ADMIN_DOCTOR_CALL_HISTORY_H_
