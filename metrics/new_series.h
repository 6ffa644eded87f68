#ifndef CISTERN_METRICS_NEW_SERIES_H_
#define CISTERN_METRICS_NEW_SERIES_H_

#include <chrono>
#include <cstddef>
#include <map>
#include <string>
#include <unordered_map>

#include "metrics/scraper.h"
#include "pool/clock.h"

namespace cistern::metrics {

// Prometheus counts only the rise between two samples, so it misses all that a counter held when it
// was first scraped. This has each scraper see a new series at zero first, and its true value from
// the next scrape on. For one thread at a time.
class NewSeries {
 public:
  // A hash of a series' name and labels.
  using Id = std::size_t;

  // A series that may be older is never given as zero. Its whole past would look like one burst, to
  // a Prometheus that was installed later or that has moved to another address.
  static constexpr Duration kNewFor = std::chrono::minutes(5);
  // For each series. Further hosts get its true value at once.
  static constexpr std::size_t kMaxHosts = 16;

  // No series is older than `start`.
  explicit NewSeries(TimePoint start) : last_scrape_(start) {}

  // Whether the scrape that began at `now` gives this series as zero. Ask of each counter, and then
  // call EndScrape().
  bool StartsAtZero(Id id, const Scraper& scraper, TimePoint now);
  // Forgets the series that were not asked about.
  void EndScrape(TimePoint now);

 private:
  struct Series {
    TimePoint new_until;
    TimePoint last_scraped;
    std::map<std::string, TimePoint> first_scraped;  // By host, while it is new.
  };

  TimePoint last_scrape_;
  std::unordered_map<Id, Series> series_;
};

}  // namespace cistern::metrics

#endif  // CISTERN_METRICS_NEW_SERIES_H_
