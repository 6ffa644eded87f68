#ifndef CISTERN_REDIS_IO_TLS_CONTEXT_H_
#define CISTERN_REDIS_IO_TLS_CONTEXT_H_

#include <asio/ssl/context.hpp>
#include <memory>

#include "absl/status/statusor.h"
#include "redis/settings.h"

namespace cistern::redis {

// A context that verifies the server, read again whenever one of its files has changed. If the new
// files cannot be used, as halfway through a rotation, the last good context stands. Thread-safe.
absl::StatusOr<std::shared_ptr<asio::ssl::context>> TlsContextFor(const TlsSettings& settings);

// Whether a context can be made of the files as they are now, with a key that is the certificate's.
// Changes no context in use. Thread-safe.
absl::Status CheckTlsFiles(const TlsSettings& settings);

}  // namespace cistern::redis

#endif  // CISTERN_REDIS_IO_TLS_CONTEXT_H_
