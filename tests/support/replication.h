#ifndef CISTERN_TESTS_SUPPORT_REPLICATION_H_
#define CISTERN_TESTS_SUPPORT_REPLICATION_H_

// What the Cluster and Sentinel fixtures share.

#include <functional>
#include <string>
#include <vector>

#include "tests/support/redis_server.h"

namespace cistern::test {

// `options`, with what the server needs to log in to a peer that has the same.
RedisOptions AsReplicating(RedisOptions options);

// Runs a command, and throws if Redis refuses it.
RedisReply MustRun(RedisServer& server, const std::vector<std::string>& args);
// Waits, and throws if it is in vain. A condition that throws has not come about: a sentinel closes
// the connections of a node whose role it changes.
void MustReach(const std::string& goal, const std::function<bool()>& condition);

bool IsPrimary(RedisServer& server);
// Whether `replica` is linked to `primary`, and has the data that it had a moment ago.
bool IsInStep(RedisServer& replica, RedisServer& primary);

}  // namespace cistern::test

#endif  // CISTERN_TESTS_SUPPORT_REPLICATION_H_
