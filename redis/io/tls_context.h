#ifndef CISTERN_REDIS_IO_TLS_CONTEXT_H_
#define CISTERN_REDIS_IO_TLS_CONTEXT_H_

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "redis/settings.h"
#include "tls/validity.h"

namespace asio::ssl {
class context;
}  // namespace asio::ssl

namespace cistern::redis {

// What the files of a TlsSettings held at one time.
struct TlsContext {
  std::shared_ptr<asio::ssl::context> ssl;   // Verifies the server.
  std::optional<tls::Validity> authorities;  // Of `ca_file`.
  std::optional<tls::Validity> identity;     // Of `cert_file`.
};

// The functions that take settings block on the file system, so never call them on a loop.

// Reads the files again whenever one has changed. If the new files cannot be used, as halfway
// through a rotation, the last good context stands. Thread-safe.
absl::StatusOr<TlsContext> TlsContextFor(const TlsSettings& settings);

// Whether a context can be made of the files as they are now, with a key that is the certificate's.
// This and the next change no context in use. Thread-safe.
absl::Status CheckTlsFiles(const TlsSettings& settings);

// What the files hold now; nothing if CheckTlsFiles() fails.
std::vector<tls::CertificateInUse> CertificatesInFiles(const TlsSettings& settings);

// Fails with the file and the date of the first that has expired or is not valid yet.
absl::Status CheckDates(std::span<const tls::CertificateInUse> certificates);

}  // namespace cistern::redis

#endif  // CISTERN_REDIS_IO_TLS_CONTEXT_H_
