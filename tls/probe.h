#ifndef CISTERN_TLS_PROBE_H_
#define CISTERN_TLS_PROBE_H_

#include <chrono>
#include <optional>
#include <string>

#include "tls/validity.h"

namespace cistern::tls {

// Shakes hands with HOST:PORT, sends nothing more, and gives the dates of the certificate that it
// shows. Verifies nothing, so it serves only to explain a handshake that has failed. Blocks.
std::optional<Validity> ValidityShownBy(const std::string& address, std::chrono::seconds timeout);

}  // namespace cistern::tls

#endif  // CISTERN_TLS_PROBE_H_
