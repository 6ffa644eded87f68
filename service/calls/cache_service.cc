#include "service/calls/cache_service.h"

#include "cache/calls/batch.h"
#include "cache/calls/many_keys.h"
#include "cache/claims/claim_calls.h"
#include "service/calls/streams/streams.h"
#include "service/calls/unary.h"

namespace cistern::service {

rpc::Service CacheService(Backend& backend) {
  using Kind = cache::OperationKind;
  using Op = v1::Operation;
  return {
      .name = "cistern.v1.CacheService",
      .methods = {
          {"Get", Operation(backend, &Op::mutable_get)},
          {"Set", Operation(backend, &Op::mutable_set)},
          {"Delete", Operation(backend, &Op::mutable_delete_)},
          {"GetAndDelete", Operation(backend, &Op::mutable_get_and_delete)},
          {"GetAndExpire", Operation(backend, &Op::mutable_get_and_expire)},
          {"Exists", Operation(backend, &Op::mutable_exists)},
          {"Expire", Operation(backend, &Op::mutable_expire)},
          {"GetTtl", Operation(backend, &Op::mutable_get_ttl)},
          {"Increment", Operation(backend, &Op::mutable_increment)},
          {"Execute", Operation(backend, &Op::mutable_execute)},
          {"GetMany", Unary(backend, Kind::kGetMany, cache::GetMany)},
          {"DeleteMany", Unary(backend, Kind::kDeleteMany, cache::DeleteMany)},
          {"GetOrClaim", Unary(backend, Kind::kGetOrClaim, cache::GetOrClaim, OnDrain::kCancel)},
          {"Fill", Unary(backend, Kind::kFill, cache::Fill)},
          {"Batch", Unary(backend, Kind::kBatch, cache::RunBatch)},
          {"BatchStream", BatchStreams(backend)},
          {"Scan", ScanStreams(backend)},
          {"Borrow", BorrowStreams(backend)},
          {"Subscribe", SubscribeStreams(backend)},
      }};
}

}  // namespace cistern::service
