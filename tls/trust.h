#ifndef CISTERN_TLS_TRUST_H_
#define CISTERN_TLS_TRUST_H_

#include <string>
#include <string_view>

namespace cistern::tls {

// The authorities in `pem`, where each intermediate that lacks its issuer is marked as trusted in
// its own right, for the uses that it allows. For gRPC, which has no setting for that.
std::string AsTrustAnchors(std::string_view pem);

// `host` as certificates and SNI spell it: without the dot that ends an absolute name.
std::string NameToVerify(std::string_view host);

}  // namespace cistern::tls

#endif  // CISTERN_TLS_TRUST_H_
