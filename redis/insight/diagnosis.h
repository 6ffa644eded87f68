#ifndef CISTERN_REDIS_INSIGHT_DIAGNOSIS_H_
#define CISTERN_REDIS_INSIGHT_DIAGNOSIS_H_

#include <memory>
#include <string>

#include "redis/insight/findings.h"
#include "redis/io/async.h"
#include "redis/routing/router.h"

namespace cistern::redis {

// Whether a node answered PING, but slowly.
bool ShowsSlowServer(const Diagnosis& checks);

// Discovers a cache's nodes anew, and examines each, or only `node` if that is not empty. Runs on
// `loop`, which is the caller's.
Async<Diagnosis> Diagnose(Loop& loop, std::shared_ptr<Router> router, std::string node);

}  // namespace cistern::redis

#endif  // CISTERN_REDIS_INSIGHT_DIAGNOSIS_H_
