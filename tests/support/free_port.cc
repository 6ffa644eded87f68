#include "tests/support/free_port.h"

#include <asio/io_context.hpp>
#include <asio/ip/tcp.hpp>
#include <asio/local/datagram_protocol.hpp>
#include <random>
#include <stdexcept>
#include <string>

namespace cistern::test {
namespace {

// True if `port` is free, and now this process's own.
bool ReservePort(std::uint16_t port) {
  asio::io_context loop;
  // A name in the abstract socket namespace is a machine-wide lock that ends with the process.
  asio::local::datagram_protocol::socket lock(loop, asio::local::datagram_protocol());
  asio::error_code taken;
  lock.bind('\0' + ("cistern-test-port-" + std::to_string(port)), taken);
  if (taken) return false;

  asio::ip::tcp::acceptor probe(loop, asio::ip::tcp::v4());
  probe.bind({asio::ip::address_v4::loopback(), port}, taken);
  if (taken) return false;

  lock.release();
  return true;
}

}  // namespace

std::uint16_t FreePort() { return FreePortPair(0); }

std::uint16_t FreePortPair(std::uint16_t distance) {
  // Below the ports that Linux gives to outgoing connections.
  std::uniform_int_distribution<std::uint16_t> ports(12'000, 32'000 - distance);
  std::random_device random;
  for (int attempt = 0; attempt < 1000; ++attempt) {
    const std::uint16_t port = ports(random);
    if (ReservePort(port) && (distance == 0 || ReservePort(port + distance))) return port;
  }
  throw std::runtime_error("found no free port");
}

}  // namespace cistern::test
