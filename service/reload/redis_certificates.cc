#include "service/reload/redis_certificates.h"

#include <algorithm>
#include <iterator>
#include <optional>

#include "redis/io/tls_context.h"

namespace cistern::service {

std::vector<tls::CertificateInUse> ReadRedisCertificates(const Config& config) {
  std::vector<tls::CertificateInUse> all;
  const auto add = [&](const std::optional<redis::TlsSettings>& files) {
    if (files) std::ranges::move(redis::CertificatesInFiles(*files), std::back_inserter(all));
  };
  for (const cache::Settings& cache : config.caches) {
    add(cache.deployment.tls);
    if (cache.deployment.sentinel) add(cache.deployment.sentinel->tls);
  }
  return all;
}

absl::Status CheckNewCertificates(std::vector<tls::CertificateInUse> present,
                                  const std::vector<tls::CertificateInUse>& accepted) {
  std::erase_if(present, [&](const tls::CertificateInUse& one) {
    return std::ranges::any_of(accepted, [&](const tls::CertificateInUse& other) {
      return one.source == other.source && one.validity.until == other.validity.until;
    });
  });
  return redis::CheckDates(present);
}

}  // namespace cistern::service
