#ifndef CISTERN_REDIS_INSIGHT_EXAMINATION_H_
#define CISTERN_REDIS_INSIGHT_EXAMINATION_H_

#include <memory>

#include "redis/insight/findings.h"
#include "redis/io/async.h"
#include "redis/pooling/endpoint.h"

namespace cistern::redis {

// Checks one node on a fresh connection outside the pool, as far as its first failure. `primary` is
// the node's role in the topology. Runs on `loop`, which is the caller's.
Async<Diagnosis> ExamineNode(Loop& loop, std::shared_ptr<const Endpoint> endpoint, bool primary);

}  // namespace cistern::redis

#endif  // CISTERN_REDIS_INSIGHT_EXAMINATION_H_
