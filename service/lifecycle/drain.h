#ifndef CISTERN_SERVICE_LIFECYCLE_DRAIN_H_
#define CISTERN_SERVICE_LIFECYCLE_DRAIN_H_

#include "redis/runtime.h"
#include "service/calls/movable_streams.h"
#include "service/config/config.h"
#include "service/rpc/port.h"

namespace cistern::service {

// Waits `drain.delay`, asks the callers of `movable` to move, turns callers away, and returns when
// every accepted call has been answered, with `runtime` closed. It gives up after `drain.timeout`,
// or at a second signal to stop. REQUIRES: the service says that it is not ready.
void Drain(const DrainConfig& drain, MovableStreams& movable, rpc::Port& data, rpc::Port& admin,
           redis::Runtime& runtime);

}  // namespace cistern::service

#endif  // CISTERN_SERVICE_LIFECYCLE_DRAIN_H_
