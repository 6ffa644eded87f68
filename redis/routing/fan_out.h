#ifndef CISTERN_REDIS_ROUTING_FAN_OUT_H_
#define CISTERN_REDIS_ROUTING_FAN_OUT_H_

#include <span>

#include "redis/protocol/command_batch.h"

namespace cistern::redis {

// Gives `original` the outcome of a command that went to several nodes, by its Spread::Merge.
// `copies` are those for the other nodes, and lose their replies.
void MergeOutcomes(Command& original, std::span<Command* const> copies);

}  // namespace cistern::redis

#endif  // CISTERN_REDIS_ROUTING_FAN_OUT_H_
