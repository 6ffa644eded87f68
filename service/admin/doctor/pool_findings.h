#ifndef CISTERN_SERVICE_ADMIN_DOCTOR_POOL_FINDINGS_H_
#define CISTERN_SERVICE_ADMIN_DOCTOR_POOL_FINDINGS_H_

#include <string_view>
#include <vector>

#include "cache/registry.h"
#include "redis/insight/diagnosis.h"

namespace cistern::service {

// A snapshot of the pool, and what it says about calls that need a connection.
class PoolExamination {
 public:
  explicit PoolExamination(const cache::Registry& caches);

  // The check `pool`: one for each fault of the cache's pools, or else one that is ok. `node`
  // narrows it unless it is empty, and there is no check if no pool is selected.
  redis::Diagnosis ChecksOf(const redis::Profile& cache, std::string_view node) const;
  // Whether long leases, of any cache, leave nothing of `max_total`.
  redis::Finding JudgeTotal(int max_total) const;

 private:
  const std::vector<redis::ConnectionPool::KeyInfo> keys_;
  const std::vector<redis::ConnectionPool::ObjectInfo> connections_;
};

}  // namespace cistern::service

#endif  // CISTERN_SERVICE_ADMIN_DOCTOR_POOL_FINDINGS_H_
