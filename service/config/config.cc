#include "service/config/config.h"

#include <arpa/inet.h>

#include "absl/strings/match.h"

namespace cistern::service {

bool IsLoopback(const Address& address) {
  const char* const host = address.host.c_str();
  if (in_addr v4; inet_pton(AF_INET, host, &v4) == 1) {
    return ntohl(v4.s_addr) >> 24 == IN_LOOPBACKNET;
  }
  if (in6_addr v6; inet_pton(AF_INET6, host, &v6) == 1) return IN6_IS_ADDR_LOOPBACK(&v6);
  return absl::EqualsIgnoreCase(host, "localhost");
}

}  // namespace cistern::service
