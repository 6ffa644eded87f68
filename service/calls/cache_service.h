#ifndef CISTERN_SERVICE_CALLS_CACHE_SERVICE_H_
#define CISTERN_SERVICE_CALLS_CACHE_SERVICE_H_

#include "service/calls/backend.h"
#include "service/rpc/service.h"

namespace cistern::service {

// cistern.v1.CacheService. `backend` outlives the port that serves it.
rpc::Service CacheService(Backend& backend);

}  // namespace cistern::service

#endif  // CISTERN_SERVICE_CALLS_CACHE_SERVICE_H_
