#include <algorithm>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "absl/time/time.h"
#include "cache/cache.h"
#include "metrics/collectors/collectors.h"
#include "redis/insight/secrets.h"

namespace cistern::metrics {
namespace {

void AddExpiries(const std::string& cache, const std::vector<tls::CertificateInUse>& certificates,
                 Families& families) {
  std::map<std::string_view, absl::Time> earliest_by_use;
  for (const auto& [use, source, validity] : certificates) {
    absl::Time& earliest = earliest_by_use.try_emplace(use, validity.until).first->second;
    earliest = std::min(earliest, validity.until);
  }
  for (const auto& [use, expiry] : earliest_by_use) {
    families.Gauge("cistern_certificate_expiry_timestamp_seconds",
                   "When a certificate in use expires, since the Unix epoch.",
                   {{"use", std::string(use)}, {"cache", cache}}, absl::ToUnixSeconds(expiry));
  }
}

}  // namespace

void CollectCertificates(const Sources& sources, Families& families) {
  AddExpiries("", *sources.port_certificates.Get(), families);
  for (const auto& cache : sources.caches.All()) {
    AddExpiries(cache->name(), redis::CertificatesOf(*cache->client().profile()), families);
  }
}

}  // namespace cistern::metrics
