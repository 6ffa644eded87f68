#ifndef CISTERN_TESTS_SUPPORT_FREE_PORT_H_
#define CISTERN_TESTS_SUPPORT_FREE_PORT_H_

#include <cstdint>

namespace cistern::test {

// A loopback port on which nothing listens. It stays this process's own: neither a parallel test
// nor an outgoing connection takes it, so a server can start late or restart on it.
std::uint16_t FreePort();

// As FreePort(), and the same holds for the port that is `distance` higher.
std::uint16_t FreePortPair(std::uint16_t distance);

}  // namespace cistern::test

#endif  // CISTERN_TESTS_SUPPORT_FREE_PORT_H_
