#include "metrics/new_series.h"

namespace cistern::metrics {

bool NewSeries::StartsAtZero(Id id, const Scraper& scraper, TimePoint now) {
  // One that the last scrape lacked was born after it.
  Series& series = series_.try_emplace(id, Series{last_scrape_ + kNewFor}).first->second;
  series.last_scraped = now;
  auto& hosts = series.first_scraped;
  if (now >= series.new_until) {
    hosts.clear();
    return false;
  }
  if (const auto known = hosts.find(scraper.host); known != hosts.end()) {
    // A scrape this soon is another server's, from behind the same address.
    return now - known->second < scraper.timeout;
  }
  return hosts.size() < kMaxHosts && hosts.emplace(scraper.host, now).second;
}

void NewSeries::EndScrape(TimePoint now) {
  std::erase_if(series_, [now](const auto& entry) { return entry.second.last_scraped != now; });
  last_scrape_ = now;
}

}  // namespace cistern::metrics
