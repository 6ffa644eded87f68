#ifndef CISTERN_REDIS_ROUTING_SESSION_ROUTE_H_
#define CISTERN_REDIS_ROUTING_SESSION_ROUTE_H_

#include <memory>
#include <optional>

#include "base/call_context.h"
#include "redis/pooling/session.h"
#include "redis/protocol/reply.h"
#include "redis/protocol/slot.h"
#include "redis/routing/router.h"

namespace cistern::redis {

// Routing for a caller who holds a connection alone, and whose commands therefore stay on one node.

// Opens a session on the primary of `slot`, or with no slot, on any primary that can be reached.
// Calls `done` on any thread, perhaps inline. A failure names the cache, and the node if it has
// one.
void OpenRoutedSession(std::shared_ptr<Router> router, std::optional<Slot> slot,
                       std::shared_ptr<CallContext> call, Session::OpenCallback done);

enum class SessionRedirect {
  kNone,
  kKeyIsElsewhere,  // The command's key is in another node's slot.
  kSlotIsLeaving,   // The session's own slot is moving to another node.
};

// Acts on what `reply` shows about the topology, and says whether it is a redirect, which a session
// cannot follow. `slot` is the one that the session was opened for.
SessionRedirect ReviewSessionReply(Router& router, Session& session, std::optional<Slot> slot,
                                   const Reply& reply);

}  // namespace cistern::redis

#endif  // CISTERN_REDIS_ROUTING_SESSION_ROUTE_H_
