#ifndef CISTERN_TESTS_SUPPORT_HTTP_H_
#define CISTERN_TESTS_SUPPORT_HTTP_H_

#include <string>

namespace cistern::test {

struct HttpResponse {
  int status = 0;  // 0 if the server refused the connection or did not answer.
  std::string headers;
  std::string body;
};

// `address` is HOST:PORT, and `path` starts with a slash.
HttpResponse HttpGet(const std::string& address, const std::string& path);

}  // namespace cistern::test

#endif  // CISTERN_TESTS_SUPPORT_HTTP_H_
