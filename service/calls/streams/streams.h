#ifndef CISTERN_SERVICE_CALLS_STREAMS_STREAMS_H_
#define CISTERN_SERVICE_CALLS_STREAMS_STREAMS_H_

// The handlers of CacheService's streams, each in a file of its own.

#include "service/calls/backend.h"
#include "service/rpc/service.h"

namespace cistern::service {

rpc::StreamFactory BatchStreams(Backend& backend);
rpc::StreamFactory BorrowStreams(Backend& backend);
rpc::StreamFactory DeleteMatchingStreams(Backend& backend);
rpc::StreamFactory MultiplexStreams(Backend& backend);
rpc::StreamFactory ScanStreams(Backend& backend);
rpc::StreamFactory SubscribeStreams(Backend& backend);

}  // namespace cistern::service

#endif  // CISTERN_SERVICE_CALLS_STREAMS_STREAMS_H_
