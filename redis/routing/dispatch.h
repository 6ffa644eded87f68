#ifndef CISTERN_REDIS_ROUTING_DISPATCH_H_
#define CISTERN_REDIS_ROUTING_DISPATCH_H_

#include <memory>

#include "redis/io/loop.h"
#include "redis/protocol/command_batch.h"
#include "redis/routing/router.h"

namespace cistern::redis {

// Runs `batch` on the nodes that own its keys, following redirects and trying again where that is
// safe. Commands on one key keep their order. Then calls `done`, on any thread, perhaps inline.
//
// By then each command has a reply that is not an error, or a status that gives the Reason and
// names the cache, the node and the cause.
void Dispatch(std::shared_ptr<Router> router, std::shared_ptr<CommandBatch> batch, Task done);

}  // namespace cistern::redis

#endif  // CISTERN_REDIS_ROUTING_DISPATCH_H_
