#ifndef CISTERN_REDIS_ROUTING_FOLLOWERS_H_
#define CISTERN_REDIS_ROUTING_FOLLOWERS_H_

#include "redis/protocol/command_batch.h"
#include "redis/routing/route.h"

namespace cistern::redis {

// Sending and retrying the followers that PlanClusterWaves() has put in one wave.

// Aims each follower in `wave` at the node that ran its leader, or if none did, by the slot map.
// Either way one leader's followers share a node, whatever redirects each had been given.
void FollowLeaders(const Wave& wave, CommandBatch& batch, CommandRoutes& routes);

// Whether the command may run without keeping an earlier write from being tried again. A node can
// refuse writes and serve reads, as with NOREPLICAS, so a follower that reads is simply repeated.
bool IsRepeatableRead(const Command& command, const CommandRoute& route);

// `again`, which is a part of `wave` in its order, with the reads that must be repeated after it.
Wave WithRepeatedReads(const Wave& wave, const Wave& again, const CommandBatch& batch,
                       const CommandRoutes& routes);

}  // namespace cistern::redis

#endif  // CISTERN_REDIS_ROUTING_FOLLOWERS_H_
