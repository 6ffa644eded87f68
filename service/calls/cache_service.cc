#include "service/calls/cache_service.h"

#include "cache/calls/batch.h"
#include "cache/calls/many_keys.h"
#include "service/calls/streams/streams.h"
#include "service/calls/unary.h"

namespace cistern::service {

rpc::Service CacheService(Backend& backend) {
  rpc::Service service{.name = "cistern.v1.CacheService",
                       .methods =
                           {
                               UnaryMethod(backend, "GetMany", cache::GetMany, Items::kKeys),
                               UnaryMethod(backend, "DeleteMany", cache::DeleteMany, Items::kKeys),
                               UnaryMethod(backend, "Batch", cache::RunBatch, Items::kOperations),
                               {"BatchStream", BatchStreams(backend)},
                               {"Multiplex", MultiplexStreams(backend)},
                               {"DeleteMatching", DeleteMatchingStreams(backend)},
                               {"Scan", ScanStreams(backend)},
                               {"Borrow", BorrowStreams(backend)},
                               {"Subscribe", SubscribeStreams(backend)},
                           },
                       .gate = [&backend](const rpc::Call& call) { return backend.Screen(call); }};
  for (const cache::OperationRow& row : cache::AllOperationRows()) {
    service.methods.push_back(OperationMethod(backend, row));
  }
  return service;
}

}  // namespace cistern::service
