#ifndef CISTERN_TLS_PEM_H_
#define CISTERN_TLS_PEM_H_

#include <openssl/x509.h>

#include <memory>
#include <string_view>
#include <vector>

namespace cistern::tls {

using Certificate = std::unique_ptr<X509, decltype(&X509_free)>;
using Buffer = std::unique_ptr<BIO, decltype(&BIO_free_all)>;

// The certificates in `pem`, up to the first that is damaged. Keys among them are passed over.
std::vector<Certificate> ParseCertificates(std::string_view pem);

// An empty buffer for OpenSSL to write to, and a view of what it holds.
Buffer NewBuffer();
std::string_view TextOf(const Buffer& buffer);

}  // namespace cistern::tls

#endif  // CISTERN_TLS_PEM_H_
