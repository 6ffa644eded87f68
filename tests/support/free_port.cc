#include "tests/support/free_port.h"

#include <asio/io_context.hpp>
#include <asio/ip/tcp.hpp>
#include <asio/local/datagram_protocol.hpp>
#include <random>
#include <stdexcept>
#include <string>

namespace cistern::test {

std::uint16_t FreePort() {
  // Below the ports that Linux gives to outgoing connections.
  std::uniform_int_distribution<std::uint16_t> ports(12'000, 32'000);
  std::random_device random;
  asio::io_context loop;
  for (int attempt = 0; attempt < 1000; ++attempt) {
    const std::uint16_t port = ports(random);

    // A name in the abstract socket namespace is a machine-wide lock that ends with the process.
    asio::local::datagram_protocol::socket lock(loop, asio::local::datagram_protocol());
    asio::error_code taken;
    lock.bind('\0' + ("cistern-test-port-" + std::to_string(port)), taken);
    if (taken) continue;

    asio::ip::tcp::acceptor probe(loop, asio::ip::tcp::v4());
    probe.bind({asio::ip::address_v4::loopback(), port}, taken);
    if (taken) continue;

    lock.release();
    return port;
  }
  throw std::runtime_error("found no free port");
}

}  // namespace cistern::test
