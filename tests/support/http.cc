#include "tests/support/http.h"

#include <asio/ip/tcp.hpp>
#include <cstddef>
#include <sstream>

#include "absl/strings/strip.h"
#include "tests/support/wait.h"

namespace cistern::test {

HttpResponse HttpGet(const std::string& address, const std::string& path) {
  const std::size_t colon = address.rfind(':');
  const std::string host(absl::StripSuffix(absl::StripPrefix(address.substr(0, colon), "["), "]"));
  asio::ip::tcp::iostream stream;
  stream.expires_after(kPatience);
  stream.connect(host, address.substr(colon + 1));
  // With HTTP/1.0 the body is never chunked, and ends with the connection.
  stream << "GET " << path << " HTTP/1.0\r\nHost: " << address << "\r\n\r\n" << std::flush;

  HttpResponse response;
  std::string version;
  std::string line;
  if (!std::getline(stream >> version >> response.status, line)) return {};
  while (std::getline(stream, line) && line != "\r") response.headers += line + '\n';
  std::ostringstream body;
  body << stream.rdbuf();
  response.body = body.str();
  return response;
}

}  // namespace cistern::test
