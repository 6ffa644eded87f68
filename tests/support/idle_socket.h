#ifndef CISTERN_TESTS_SUPPORT_IDLE_SOCKET_H_
#define CISTERN_TESTS_SUPPORT_IDLE_SOCKET_H_

#include <string>
#include <string_view>

namespace cistern::test {

// A TCP connection that says only what it is told to.
class IdleSocket {
 public:
  // `address` is 127.0.0.1:PORT.
  explicit IdleSocket(const std::string& address);
  IdleSocket(const IdleSocket&) = delete;
  IdleSocket& operator=(const IdleSocket&) = delete;
  ~IdleSocket();

  // Sends `bytes`, and gives all that comes back until the server hangs up, or until that holds
  // `enough` if it is given.
  std::string Exchange(std::string_view bytes, std::string_view enough = {}) const;

 private:
  const int socket_;
};

}  // namespace cistern::test

#endif  // CISTERN_TESTS_SUPPORT_IDLE_SOCKET_H_
