#ifndef CISTERN_METRICS_HTTP_HTTP_SERVER_H_
#define CISTERN_METRICS_HTTP_HTTP_SERVER_H_

#include <cstddef>
#include <functional>
#include <memory>
#include <string>

#include "metrics/http/listener.h"

namespace cistern::metrics {

// Serves /metrics, /livez and /readyz, one request a connection. Scrapes are rendered on a second
// thread, so that neither they nor slow or junk clients hold up a probe.
class HttpServer {
 public:
  struct Pages {
    std::function<std::string()> metrics;
    std::function<bool()> ready;
  };

  // A new connection beyond this many closes the oldest.
  static constexpr std::size_t kMaxConnections = 64;
  static constexpr std::size_t kMaxRequestBytes = 8192;

  // Serves from now on. `listener` outlives the server, which closes it.
  HttpServer(Listener& listener, Pages pages);
  ~HttpServer();

 private:
  class Core;
  const std::unique_ptr<Core> core_;
};

}  // namespace cistern::metrics

#endif  // CISTERN_METRICS_HTTP_HTTP_SERVER_H_
