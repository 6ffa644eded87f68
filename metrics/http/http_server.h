#ifndef CISTERN_METRICS_HTTP_HTTP_SERVER_H_
#define CISTERN_METRICS_HTTP_HTTP_SERVER_H_

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "base/acceptor.h"
#include "metrics/scraper.h"

namespace cistern::metrics {

// Serves /metrics, /livez and /readyz, one request a connection. Scrapes are rendered on a second
// thread, so that neither they nor slow or junk clients hold up a probe.
class HttpServer {
 public:
  struct Pages {
    // Runs on one thread. There is no scraper unless the request came from a Prometheus.
    std::function<std::string(const std::optional<Scraper>&)> metrics;
    std::function<bool()> ready;
  };

  // A new connection beyond this many closes the oldest.
  static constexpr std::size_t kMaxConnections = 64;
  static constexpr std::size_t kMaxRequestBytes = std::size_t{64} << 10;

  // Serves from now on. `acceptor` outlives the server, which closes it.
  HttpServer(Acceptor& acceptor, Pages pages);
  ~HttpServer();

 private:
  class Core;
  const std::unique_ptr<Core> core_;
};

}  // namespace cistern::metrics

#endif  // CISTERN_METRICS_HTTP_HTTP_SERVER_H_
