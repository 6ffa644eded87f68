#include "service/rpc/transport/certificates.h"

#include <grpcpp/security/server_credentials.h>
#include <grpcpp/security/tls_certificate_provider.h>
#include <grpcpp/security/tls_credentials_options.h>
#include <grpcpp/version_info.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <spdlog/fmt/fmt.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <optional>
#include <string_view>
#include <system_error>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/time/clock.h"
#include "redis/io/secret_file.h"
#include "tls/trust.h"

namespace cistern::service::rpc {
namespace {

constexpr unsigned kRefreshSeconds = 1;

std::string PathOf(int file) { return fmt::format("/proc/self/fd/{}", file); }

// PEM text that has a path, closed on destruction.
class MemoryFile {
 public:
  MemoryFile() = default;
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;
  ~MemoryFile() {
    if (file_ >= 0) close(file_);
  }

  absl::Status Append(std::string text) {
    text += '\n';
    if (file_ < 0) file_ = memfd_create("pem", MFD_CLOEXEC);
    if (file_ < 0 || std::cmp_not_equal(write(file_, text.data(), text.size()), text.size())) {
      return absl::UnavailableError("tls: cannot copy a file: " +
                                    std::generic_category().message(errno));
    }
    return absl::OkStatus();
  }

  // Gives the text that it appended.
  absl::StatusOr<std::string> AppendFile(const std::string& source) {
    auto text = redis::ReadTextFile(source, redis::kMaxPemFileBytes);
    if (!text.ok()) return text;
    if (absl::Status appended = Append(*text); !appended.ok()) return appended;
    return text;
  }

  // Makes `target` lead to this file, in one step.
  void Publish(int& target) {
    if (target < 0) return std::swap(target, file_);
    dup2(file_, target);
  }

  std::string path() const { return PathOf(file_); }

 private:
  int file_ = -1;
};

absl::Status Unusable(std::string_view key, const std::string& path, std::string_view why) {
  ERR_clear_error();
  return absl::InvalidArgumentError(fmt::format("tls.{}: cannot use {}: {}", key, path, why));
}

std::string_view OpenSslReason() {
  const char* reason = ERR_reason_error_string(ERR_peek_error());
  return reason != nullptr ? reason : "not PEM";
}

absl::StatusOr<tls::Validity> ValidNow(std::string_view key, const std::string& path,
                                       const std::optional<tls::Validity>& validity) {
  if (!validity) return Unusable(key, path, "it holds no certificate");
  if (const auto lapse = validity->Lapse(absl::Now())) return Unusable(key, path, *lapse);
  return *validity;
}

}  // namespace

Certificates::~Certificates() {
  for (const int file : {identity_, authorities_}) {
    if (file >= 0) close(file);
  }
}

absl::Status Certificates::Load(const std::string& cert_file, const std::string& key_file,
                                const std::string& client_ca_file) {
  SSL_CTX* const trial = SSL_CTX_new(TLS_server_method());
  const absl::Cleanup free_trial = [trial] { SSL_CTX_free(trial); };
  // An encrypted key must fail, and not prompt on the terminal.
  SSL_CTX_set_default_passwd_cb(trial, [](char*, int, int, void*) { return -1; });

  MemoryFile identity;
  auto text = identity.AppendFile(cert_file);
  if (!text.ok()) return text.status();
  if (SSL_CTX_use_certificate_chain_file(trial, identity.path().c_str()) != 1) {
    return Unusable("cert_file", cert_file, OpenSslReason());
  }
  const auto validity = ValidNow("cert_file", cert_file, tls::ValidityOfChain(*text));
  if (!validity.ok()) return validity.status();
  std::vector<tls::CertificateInUse> in_use = {{"server", cert_file, *validity}};
  if (const auto key = identity.AppendFile(key_file); !key.ok()) return key.status();
  if (SSL_CTX_use_PrivateKey_file(trial, identity.path().c_str(), SSL_FILETYPE_PEM) != 1 ||
      SSL_CTX_check_private_key(trial) != 1) {
    return Unusable("key_file", key_file, OpenSslReason());
  }

  if (!client_ca_file.empty()) {
    MemoryFile as_given;
    const auto authorities = as_given.AppendFile(client_ca_file);
    if (!authorities.ok()) return authorities.status();
    if (SSL_CTX_load_verify_locations(trial, as_given.path().c_str(), nullptr) != 1) {
      return Unusable("client_ca_file", client_ca_file, OpenSslReason());
    }
    const auto dates =
        ValidNow("client_ca_file", client_ca_file, tls::ValidityOfNextAuthorityToEnd(*authorities));
    if (!dates.ok()) return dates.status();
    MemoryFile anchors;
    if (absl::Status copied = anchors.Append(tls::AsTrustAnchors(*authorities)); !copied.ok()) {
      return copied;
    }
    anchors.Publish(authorities_);
    in_use.push_back({"client_ca", client_ca_file, *dates});
    *text += *authorities;
  }
  in_use_ = std::move(in_use);
  identity.Publish(identity_);
  public_text_ = *std::move(text);
  return absl::OkStatus();
}

std::shared_ptr<grpc::ServerCredentials> Certificates::MakeCredentials() const {
  const bool mutual = authorities_ >= 0;
  const auto files = std::make_shared<grpc::experimental::FileWatcherCertificateProvider>(
      PathOf(identity_), PathOf(identity_), mutual ? PathOf(authorities_) : "", kRefreshSeconds);
#if GRPC_CPP_VERSION_MINOR >= 83
  auto options = *grpc::experimental::TlsServerCredentialsOptions::Create(files);
  if (mutual) options.set_root_certificate_provider(files);
#else
  grpc::experimental::TlsServerCredentialsOptions options(files);
  options.watch_identity_key_cert_pairs();
  if (mutual) options.watch_root_certs();
#endif
  if (mutual) {
    options.set_cert_request_type(GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY);
  }
  return grpc::experimental::TlsServerCredentials(options);
}

}  // namespace cistern::service::rpc
