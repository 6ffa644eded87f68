#ifndef CISTERN_SERVICE_RPC_TRANSPORT_CERTIFICATES_H_
#define CISTERN_SERVICE_RPC_TRANSPORT_CERTIFICATES_H_

#include <memory>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "tls/validity.h"

namespace grpc {
class ServerCredentials;
}  // namespace grpc

namespace cistern::service::rpc {

// The certificate that the gRPC ports show, and the authorities that vouch for callers.
//
// gRPC rotates certificates only by watching files, and fails every handshake while a key and a
// certificate do not match, as when one has been replaced and the other not yet. So it watches
// files in memory, which only ever hold what has been checked. For one thread at a time.
class Certificates {
 public:
  Certificates() = default;
  Certificates(const Certificates&) = delete;
  Certificates& operator=(const Certificates&) = delete;
  ~Certificates();

  // New connections use the files' contents within a second. A failure, such as a certificate
  // outside its dates, changes nothing. `client_ca_file` is empty every time, or never.
  absl::Status Load(const std::string& cert_file, const std::string& key_file,
                    const std::string& client_ca_file);
  // What the last successful Load() read, less the key.
  const std::string& public_text() const { return public_text_; }
  const std::vector<tls::CertificateInUse>& in_use() const { return in_use_; }

  // REQUIRES: a Load() has succeeded.
  std::shared_ptr<grpc::ServerCredentials> MakeCredentials() const;

 private:
  int identity_ = -1;  // The key and its chain in one file, so that they change together.
  int authorities_ = -1;
  std::string public_text_;
  std::vector<tls::CertificateInUse> in_use_;
};

}  // namespace cistern::service::rpc

#endif  // CISTERN_SERVICE_RPC_TRANSPORT_CERTIFICATES_H_
