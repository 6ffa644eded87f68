#include "tls/trust.h"

#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "tls/pem.h"

namespace cistern::tls {
namespace {

// A mark of trust takes the place of OpenSSL's own check of what an authority may be used for.
void TrustForItsPurposes(X509& authority) {
  constexpr std::pair<int, int> kPurposes[] = {{X509_PURPOSE_SSL_CLIENT, NID_client_auth},
                                               {X509_PURPOSE_SSL_SERVER, NID_server_auth}};
  for (const auto& [purpose, mark] : kPurposes) {
    if (X509_check_purpose(&authority, purpose, /*ca=*/1) > 0) {
      X509_add1_trust_object(&authority, OBJ_nid2obj(mark));
    }
  }
}

}  // namespace

std::string AsTrustAnchors(std::string_view pem) {
  const Buffer anchors = NewBuffer();
  const std::vector<Certificate> authorities = ParseCertificates(pem);
  for (const Certificate& authority : authorities) {
    const bool has_issuer = std::ranges::any_of(authorities, [&](const Certificate& other) {
      return X509_check_issued(other.get(), authority.get()) == X509_V_OK;
    });
    // The limits that its issuer or the file itself puts on it stay.
    if (!has_issuer && X509_get0_trust_objects(authority.get()) == nullptr) {
      TrustForItsPurposes(*authority);
    }
    PEM_write_bio_X509_AUX(anchors.get(), authority.get());
  }
  return std::string(TextOf(anchors));
}

std::string NameToVerify(std::string_view host) {
  if (host.ends_with('.')) host.remove_suffix(1);
  return std::string(host);
}

}  // namespace cistern::tls
