#ifndef CISTERN_BENCH_CONSTANT_CONSTANT_SERVER_H_
#define CISTERN_BENCH_CONSTANT_CONSTANT_SERVER_H_

#include <cstddef>
#include <functional>

namespace cistern::bench {

// Serves Get, Set, GetMany, Batch and BatchStream on loopback until the process ends. Each request
// is parsed, and answered with a constant of the right shape: the most that any service on this
// gRPC and these messages could do. Port 0 picks a free port, which `on_ready` is told. Throws if
// the port cannot be had.
void ServeConstants(int port, int threads, size_t value_size,
                    const std::function<void(int port)>& on_ready);

}  // namespace cistern::bench

#endif  // CISTERN_BENCH_CONSTANT_CONSTANT_SERVER_H_
