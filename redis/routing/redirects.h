#ifndef CISTERN_REDIS_ROUTING_REDIRECTS_H_
#define CISTERN_REDIS_ROUTING_REDIRECTS_H_

#include "redis/protocol/command_batch.h"
#include "redis/protocol/server_error.h"
#include "redis/routing/node_map.h"
#include "redis/routing/route.h"

namespace cistern::redis {

// Aims the next try at the node that `redirect` names. False if that node may not be used.
[[nodiscard]] bool FollowRedirect(Redirect redirect, Command& command, CommandRoute& route,
                                  NodeMap& nodes);

// Leaves the next try to the slot map again.
void ForgetRedirect(Command& command, CommandRoute& route);

}  // namespace cistern::redis

#endif  // CISTERN_REDIS_ROUTING_REDIRECTS_H_
