#ifndef CISTERN_SERVICE_RELOAD_REDIS_CERTIFICATES_H_
#define CISTERN_SERVICE_RELOAD_REDIS_CERTIFICATES_H_

#include <vector>

#include "absl/status/status.h"
#include "service/config/config.h"
#include "tls/validity.h"

namespace cistern::service {

// The certificates in the files with which the caches reach Redis and the sentinels.
std::vector<tls::CertificateInUse> ReadRedisCertificates(const Config& config);

// Fails if one of `present` is outside its dates, unless it is among `accepted` too: a file that
// has expired in place harms only its cache, and must not block the changes to all the others.
absl::Status CheckNewCertificates(std::vector<tls::CertificateInUse> present,
                                  const std::vector<tls::CertificateInUse>& accepted = {});

}  // namespace cistern::service

#endif  // CISTERN_SERVICE_RELOAD_REDIS_CERTIFICATES_H_
