#include "tests/support/idle_socket.h"

#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <system_error>

namespace cistern::test {

IdleSocket::IdleSocket(const std::string& address)
    : socket_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  const sockaddr_in server{.sin_family = AF_INET,
                           .sin_port = htons(std::stoi(address.substr(address.rfind(':') + 1))),
                           .sin_addr = {htonl(INADDR_LOOPBACK)}};
  if (connect(socket_, reinterpret_cast<const sockaddr*>(&server), sizeof server) != 0) {
    throw std::system_error(errno, std::generic_category(), "connect to " + address);
  }
}

IdleSocket::~IdleSocket() { close(socket_); }

std::string IdleSocket::Exchange(std::string_view bytes, std::string_view enough) const {
  send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
  std::string received;
  std::array<char, 4096> chunk{};
  for (ssize_t size = 0; (size = read(socket_, chunk.data(), chunk.size())) > 0;) {
    received.append(chunk.data(), size);
    if (!enough.empty() && received.find(enough) != std::string::npos) break;
  }
  return received;
}

}  // namespace cistern::test
