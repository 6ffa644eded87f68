#ifndef CISTERN_REDIS_ROUTING_VERDICT_H_
#define CISTERN_REDIS_ROUTING_VERDICT_H_

#include <optional>

#include "absl/status/status.h"
#include "redis/protocol/command_batch.h"
#include "redis/protocol/server_error.h"
#include "redis/protocol/slot.h"

namespace cistern::redis {

// What a command's failure means, and what can be done about it.
struct Verdict {
  enum class Retry {
    kNever,
    kElsewhere,  // Only if the route has changed: the node is silent, or gives no connection.
    kLater,
    kRedirected,
  };

  enum class Blame {
    kNone,
    kPerhapsNode,  // The call ended while it waited for a connection.
    kNode,
  };

  absl::Status failure;  // For the caller, if there is no further try.
  Retry retry = Retry::kNever;
  std::optional<Redirect> redirect;
  Blame blame = Blame::kNone;
  // Redis may have acted on the command, and it is not tried again. So no earlier command that must
  // keep its order with this one can be.
  bool may_have_run = false;
  bool doubts_topology = false;
  bool node_is_read_only = false;
};

inline bool Succeeded(const Command& command) {
  return command.status.ok() && !command.reply.is_error();
}

// The retry rules. `slot` is the command's, and is empty outside a cluster. `blocks` says that
// it is a blocking command.
// REQUIRES: !Succeeded(command).
Verdict Judge(const Command& command, std::optional<Slot> slot, bool blocks = false);

}  // namespace cistern::redis

#endif  // CISTERN_REDIS_ROUTING_VERDICT_H_
