#ifndef CISTERN_REDIS_COMMANDS_TIPS_H_
#define CISTERN_REDIS_COMMANDS_TIPS_H_

#include "redis/protocol/reply.h"
#include "redis/protocol/spread.h"

namespace cistern::redis {

// What a command's request_policy and response_policy tips ask of a cluster client. A command whose
// replies only a person can merge, such as INFO, goes to one node.
Spread SpreadOfTips(const Reply& tips);

}  // namespace cistern::redis

#endif  // CISTERN_REDIS_COMMANDS_TIPS_H_
