#include "tls/trust.h"

#include <openssl/pem.h>

#include "tls/pem.h"

namespace cistern::tls {

std::string AsTrustAnchors(std::string_view pem) {
  const Buffer anchors = NewBuffer();
  for (const Certificate& authority : ParseCertificates(pem)) {
    // One that the file already limits to certain uses keeps its limits.
    if (X509_get0_trust_objects(authority.get()) == nullptr) {
      X509_add1_trust_object(authority.get(), OBJ_nid2obj(NID_anyExtendedKeyUsage));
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
