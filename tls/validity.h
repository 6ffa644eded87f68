#ifndef CISTERN_TLS_VALIDITY_H_
#define CISTERN_TLS_VALIDITY_H_

#include <optional>
#include <string>
#include <string_view>

#include "absl/time/time.h"

struct ssl_st;

namespace cistern::tls {

// The dates of one certificate.
struct Validity {
  // Why it cannot be used at `now`, as in "the certificate CN=a expired on 2025-01-02 03:04:05
  // UTC". Nothing if it can.
  std::optional<std::string> Lapse(absl::Time now) const;
  // As Lapse(), or else the date on which it expires.
  std::string Describe(absl::Time now) const;

  std::string subject;  // Printable ASCII.
  absl::Time from;
  absl::Time until;
};

// A certificate that handshakes depend on.
struct CertificateInUse {
  std::string_view use;  // Static text: the label `use` of docs/metrics.md.
  std::string source;    // Its file, or the address of the server that showed it.
  Validity validity;
};

// Each of these picks the certificate whose dates decide, and gives nothing if there is none.

// Of a certificate and its chain: itself or its issuer, whichever ends first. Those further up do
// not count, since a chain may end in an expired cross-signature that peers have no need of.
std::optional<Validity> ValidityOfChain(std::string_view pem);
// Of a bundle of authorities, where an old one may stand beside its successor: the one that ends
// last, among those that are valid now if there are any.
std::optional<Validity> ValidityOfAuthorities(std::string_view pem);
// Of the same bundle, where each authority may have certificates of its own: the first to end,
// among those that are valid now and have no successor of the same name; else as
// ValidityOfAuthorities().
std::optional<Validity> ValidityOfNextAuthorityToEnd(std::string_view pem);
// Of the path from a peer to the authority that vouches for it: the one that ends first. A
// handshake that failed on a date has one too.
std::optional<Validity> ValidityOfPeer(const ssl_st& connection);

}  // namespace cistern::tls

#endif  // CISTERN_TLS_VALIDITY_H_
