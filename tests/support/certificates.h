#ifndef CISTERN_TESTS_SUPPORT_CERTIFICATES_H_
#define CISTERN_TESTS_SUPPORT_CERTIFICATES_H_

#include <ctime>
#include <string>

#include "tests/support/temp_dir.h"

namespace cistern::test {

// Paths of PEM files.
struct Identity {
  std::string cert_file;
  std::string key_file;
};

// A throwaway certificate authority, made with the `openssl` program. Its files end with it.
// Make a second one for a peer that must not be trusted.
class TestCertificates {
 public:
  TestCertificates();
  // An authority that this one vouches for. Its `ca_file` holds only its own certificate.
  // `usage` limits it, as "serverAuth" does.
  TestCertificates Intermediate(const std::string& usage = "") const;

  const std::string& ca_file() const { return authority_.cert_file; }
  // For localhost, 127.0.0.1 and ::1.
  const Identity& server() const { return server_; }

  // A certificate for either end of a connection, with `name` as its common name. The alternative
  // names are as in "DNS:a.test,IP:127.0.0.1", and default to `name` alone.
  Identity Issue(const std::string& name, const std::string& alternative_names = "") const;
  // The PEM text of a certificate that this authority signed, with other dates.
  std::string Redated(const std::string& cert_file, std::time_t from, std::time_t until) const;

 private:
  TestCertificates(const std::string& name, const Identity* issuer, const std::string& usage = "");

  TempDir directory_;
  Identity authority_;
  Identity server_;
};

}  // namespace cistern::test

#endif  // CISTERN_TESTS_SUPPORT_CERTIFICATES_H_
