#ifndef CISTERN_REDIS_POOLING_REMEDY_H_
#define CISTERN_REDIS_POOLING_REMEDY_H_

#include <memory>

#include "redis/io/exchange.h"
#include "redis/pooling/endpoint.h"

namespace cistern::redis {

inline constexpr int kMostRemediesAtOnce = 8;  // For each node.

// Runs a command such as SCRIPT KILL on a new connection outside the pool. A pooled one may be
// waiting behind the very stall that the command is to end, and a busy Redis refuses the pool's
// handshake. POOL_EXHAUSTED beyond kMostRemediesAtOnce. Thread-safe.
void RunRemedy(const std::shared_ptr<Endpoint>& endpoint, Exchange exchange);

}  // namespace cistern::redis

#endif  // CISTERN_REDIS_POOLING_REMEDY_H_
