#ifndef CISTERN_METRICS_SCRAPER_H_
#define CISTERN_METRICS_SCRAPER_H_

#include <string>

#include "pool/clock.h"

namespace cistern::metrics {

// A Prometheus server, as far as its request tells.
struct Scraper {
  std::string host;    // Its IP address, which several servers may share.
  Duration timeout{};  // Of one scrape; no longer than the interval between two.

  bool operator==(const Scraper&) const = default;
};

}  // namespace cistern::metrics

#endif  // CISTERN_METRICS_SCRAPER_H_
