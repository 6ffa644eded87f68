#ifndef CISTERN_REDIS_INSIGHT_FINDINGS_H_
#define CISTERN_REDIS_INSIGHT_FINDINGS_H_

#include <cstddef>
#include <string>

#include "absl/status/status.h"
#include "pool/options.h"
#include "redis/insight/server_info.h"
#include "redis/settings.h"

namespace cistern::redis {

// What one look at a server shows.
struct Finding {
  bool ok = true;
  std::string detail;
  std::string advice;  // If it is ok, a warning.
};

// A failure, with the advice that goes with `cause`.
Finding Fault(std::string cause);

// `outcome` is that of the last discovery, and `shards` the number that are known all the same.
Finding JudgeDiscovery(const absl::Status& outcome, std::size_t shards);
// `unassigned` is the number of a cluster's slots that have no primary.
Finding JudgeSlots(std::size_t unassigned);
Finding JudgeRole(bool is_replica, bool should_be_primary, const Deployment& deployment);
Finding JudgeMemory(const ServerInfo& info);
// `timeout` is Redis's setting of that name; zero for none.
Finding JudgeIdleTimeout(Duration timeout, const pool::Options& pool);

}  // namespace cistern::redis

#endif  // CISTERN_REDIS_INSIGHT_FINDINGS_H_
