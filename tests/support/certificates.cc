#include "tests/support/certificates.h"

#include <atomic>
#include <stdexcept>
#include <vector>

#include "tests/support/process.h"

namespace cistern::test {
namespace {

Identity MakeIdentity(const TempDir& directory, const std::string& name,
                      std::vector<std::string> arguments) {
  static std::atomic<int> serial = 0;
  const std::string stem = directory.Path(std::to_string(++serial));
  Identity identity{.cert_file = stem + ".crt", .key_file = stem + ".key"};
  arguments.insert(arguments.begin(),
                   {"openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
                    "ec_paramgen_curve:P-256", "-noenc", "-days", "2", "-subj", "/CN=" + name,
                    "-out", identity.cert_file, "-keyout", identity.key_file});
  const ProcessResult result = RunProcess(arguments);
  if (result.exit_status != 0) throw std::runtime_error("openssl failed: " + result.err);
  return identity;
}

}  // namespace

TestCertificates::TestCertificates()
    : authority_(MakeIdentity(directory_, "Cistern test authority", {})),
      server_(Issue("localhost", "DNS:localhost,IP:127.0.0.1,IP:::1")) {}

Identity TestCertificates::Issue(const std::string& name,
                                 const std::string& alternative_names) const {
  return MakeIdentity(
      directory_, name,
      {"-CA", authority_.cert_file, "-CAkey", authority_.key_file, "-addext",
       "basicConstraints=CA:FALSE", "-addext",
       "subjectAltName=" + (alternative_names.empty() ? "DNS:" + name : alternative_names)});
}

}  // namespace cistern::test
