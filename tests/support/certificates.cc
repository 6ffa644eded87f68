#include "tests/support/certificates.h"

#include <openssl/pem.h>

#include <atomic>
#include <memory>
#include <stdexcept>
#include <vector>

#include "tests/support/process.h"
#include "tls/pem.h"

namespace cistern::test {
namespace {

Identity MakeIdentity(const TempDir& directory, const std::string& name, const Identity* issuer,
                      std::vector<std::string> arguments) {
  static std::atomic<int> serial = 0;
  const std::string stem = directory.Path(std::to_string(++serial));
  Identity identity{.cert_file = stem + ".crt", .key_file = stem + ".key"};
  arguments.insert(arguments.begin(),
                   {"openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
                    "ec_paramgen_curve:P-256", "-noenc", "-days", "2", "-subj", "/CN=" + name,
                    "-out", identity.cert_file, "-keyout", identity.key_file});
  if (issuer != nullptr) {
    arguments.insert(arguments.end(), {"-CA", issuer->cert_file, "-CAkey", issuer->key_file});
  }
  const ProcessResult result = RunProcess(arguments);
  if (result.exit_status != 0) throw std::runtime_error("openssl failed: " + result.err);
  return identity;
}

}  // namespace

TestCertificates::TestCertificates() : TestCertificates("Cistern test authority", nullptr) {}

TestCertificates::TestCertificates(const std::string& name, const Identity* issuer,
                                   const std::string& usage)
    : authority_(MakeIdentity(
          directory_, name, issuer,
          usage.empty() ? std::vector<std::string>()
                        : std::vector<std::string>{"-addext", "extendedKeyUsage=" + usage})),
      server_(Issue("localhost", "DNS:localhost,IP:127.0.0.1,IP:::1")) {}

TestCertificates TestCertificates::Intermediate(const std::string& usage) const {
  return {"Cistern test intermediate", &authority_, usage};
}

Identity TestCertificates::Issue(const std::string& name,
                                 const std::string& alternative_names) const {
  return MakeIdentity(
      directory_, name, &authority_,
      {"-addext", "basicConstraints=CA:FALSE", "-addext",
       "subjectAltName=" + (alternative_names.empty() ? "DNS:" + name : alternative_names)});
}

// The `openssl` program sets dates only in days from now.
std::string TestCertificates::Redated(const std::string& cert_file, std::time_t from,
                                      std::time_t until) const {
  const std::vector<tls::Certificate> chain = tls::ParseCertificates(ReadFile(cert_file));
  X509* const certificate = chain.at(0).get();
  ASN1_TIME_set(X509_getm_notBefore(certificate), from);
  ASN1_TIME_set(X509_getm_notAfter(certificate), until);

  const tls::Buffer key_file(BIO_new_file(authority_.key_file.c_str(), "r"), BIO_free_all);
  const std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)> key(
      PEM_read_bio_PrivateKey(key_file.get(), nullptr, nullptr, nullptr), EVP_PKEY_free);
  const tls::Buffer pem = tls::NewBuffer();
  if (X509_sign(certificate, key.get(), EVP_sha256()) == 0 ||
      PEM_write_bio_X509(pem.get(), certificate) != 1) {
    throw std::runtime_error("cannot sign " + cert_file);
  }
  return std::string(tls::TextOf(pem));
}

}  // namespace cistern::test
