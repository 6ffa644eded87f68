#ifndef CISTERN_REDIS_POOLING_UNBLOCK_H_
#define CISTERN_REDIS_POOLING_UNBLOCK_H_

#include <memory>
#include <vector>

#include "absl/status/status.h"
#include "redis/pooling/endpoint.h"

namespace cistern::redis {

// Closes `connections`, exclusive ones to `endpoint`, with `cause`. It first has Redis end the
// commands that are blocked on them, since only that reply proves that a blocking pop took nothing.
// It waits for this for at most a second, and not at all once Redis has refused CLIENT UNBLOCK.
// Thread-safe.
void UnblockAndClose(const Endpoint& endpoint, std::vector<std::shared_ptr<Connection>> connections,
                     const absl::Status& cause);

// Whether Redis ended `command` while it was blocked, so that it changed nothing.
bool WasUnblocked(const Command& command);

}  // namespace cistern::redis

#endif  // CISTERN_REDIS_POOLING_UNBLOCK_H_
