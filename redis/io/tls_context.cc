#include "redis/io/tls_context.h"

#include <openssl/err.h>
#include <spdlog/spdlog.h>

#include <array>
#include <asio/ssl/context.hpp>
#include <filesystem>
#include <map>
#include <string>
#include <utility>

#include "absl/time/clock.h"
#include "base/errors.h"
#include "pool/mutex.h"
#include "redis/io/secret_file.h"
#include "redis/io/system_error.h"

namespace cistern::redis {
namespace {

using TlsFiles = std::array<std::string, 3>;
using TlsStamps = std::array<std::filesystem::file_time_type, 3>;

struct StampedContext {
  TlsStamps stamps;  // When the files had last changed.
  TlsContext context;
};

// The last good context of each set of files. Loading the system's authorities takes tens of
// milliseconds, too long to do at each connect. Thread-safe; no file is read under the lock.
class LoadedContexts {
 public:
  std::optional<StampedContext> Find(const TlsFiles& files) const {
    const MutexLock lock(mutex_);
    const auto found = by_files_.find(files);
    return found == by_files_.end() ? std::nullopt : std::optional(found->second);
  }

  void Keep(const TlsFiles& files, StampedContext loaded) {
    const MutexLock lock(mutex_);
    std::swap(by_files_[files], loaded);
  }

 private:
  mutable Mutex mutex_;
  std::map<TlsFiles, StampedContext> by_files_ ABSL_GUARDED_BY(mutex_);
};

TlsFiles FilesOf(const TlsSettings& settings) {
  return {settings.ca_file, settings.cert_file, settings.key_file};
}

absl::Status CannotLoad(std::string_view file, std::string_view why) {
  ERR_clear_error();
  return MakeError(Reason::kRedisUnreachable, fmt::format("cannot load {} for TLS: {}", file, why));
}

// Nothing if `file` is empty.
absl::StatusOr<std::optional<tls::Validity>> ReadValidity(
    const std::string& file, std::optional<tls::Validity> (*validity_of)(std::string_view)) {
  if (file.empty()) return std::optional<tls::Validity>();
  const absl::StatusOr<std::string> pem = ReadTextFile(file, kMaxPemFileBytes);
  if (!pem.ok()) return WithReason(pem.status(), Reason::kRedisUnreachable);
  std::optional<tls::Validity> validity = validity_of(*pem);
  if (!validity) return CannotLoad(file, "it holds no certificate");
  return validity;
}

// Leaves out the system's authorities.
absl::StatusOr<TlsContext> LoadTlsFiles(const TlsSettings& settings) {
  // OpenSSL would wait for ever to open a pipe.
  for (const std::string& file : FilesOf(settings)) {
    std::error_code unreadable;
    if (std::filesystem::is_other(file, unreadable)) {
      return CannotLoad(file, "it is not a regular file");
    }
  }
  auto context = std::make_shared<asio::ssl::context>(asio::ssl::context::tls_client);
  SSL_CTX_set_min_proto_version(context->native_handle(), TLS1_2_VERSION);
  context->set_verify_mode(asio::ssl::verify_peer);
  // An intermediate in `ca_file` is trusted without its root.
  X509_VERIFY_PARAM_set_flags(SSL_CTX_get0_param(context->native_handle()),
                              X509_V_FLAG_PARTIAL_CHAIN);
  // Otherwise OpenSSL would ask the terminal for the passphrase of an encrypted key.
  context->set_password_callback([](auto, auto) { return std::string(); });
  std::string_view file = settings.ca_file;
  try {
    if (!settings.ca_file.empty()) context->load_verify_file(settings.ca_file);
    if (!settings.cert_file.empty()) {
      file = settings.cert_file;
      context->use_certificate_chain_file(settings.cert_file);
      file = settings.key_file;
      context->use_private_key_file(settings.key_file, asio::ssl::context::pem);
    }
  } catch (const std::system_error& error) {
    return WithCause(CannotLoad(file, error.code().message()), CauseOfSystemError(error.code()));
  }
  // Loading compares the two only if the key is of the certificate's type.
  if (!settings.cert_file.empty() && SSL_CTX_check_private_key(context->native_handle()) != 1) {
    return CannotLoad(settings.key_file, "key type mismatch with " + settings.cert_file);
  }
  const auto authorities = ReadValidity(settings.ca_file, tls::ValidityOfAuthorities);
  if (!authorities.ok()) return authorities.status();
  const auto identity = ReadValidity(settings.cert_file, tls::ValidityOfChain);
  if (!identity.ok()) return identity.status();
  return TlsContext{std::move(context), *authorities, *identity};
}

std::vector<tls::CertificateInUse> CertificatesOf(const TlsContext& context,
                                                  const TlsSettings& settings) {
  std::vector<tls::CertificateInUse> all;
  if (context.authorities) all.push_back({"ca_file", settings.ca_file, *context.authorities});
  if (context.identity) all.push_back({"cert_file", settings.cert_file, *context.identity});
  return all;
}

}  // namespace

absl::Status CheckTlsFiles(const TlsSettings& settings) { return LoadTlsFiles(settings).status(); }

std::vector<tls::CertificateInUse> CertificatesInFiles(const TlsSettings& settings) {
  const absl::StatusOr<TlsContext> context = LoadTlsFiles(settings);
  return context.ok() ? CertificatesOf(*context, settings) : std::vector<tls::CertificateInUse>();
}

absl::Status CheckDates(std::span<const tls::CertificateInUse> certificates) {
  for (const tls::CertificateInUse& certificate : certificates) {
    if (const auto lapse = certificate.validity.Lapse(absl::Now())) {
      return CannotLoad(certificate.source, *lapse);
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<TlsContext> TlsContextFor(const TlsSettings& settings) {
  static LoadedContexts loaded;

  const TlsFiles files = FilesOf(settings);
  TlsStamps stamps;
  for (std::size_t i = 0; i < files.size(); ++i) {
    std::error_code unreadable;
    stamps[i] = std::filesystem::last_write_time(files[i], unreadable);
  }
  const std::optional<StampedContext> previous = loaded.Find(files);
  if (previous && previous->stamps == stamps) return previous->context;

  absl::StatusOr<TlsContext> fresh = LoadTlsFiles(settings);
  if (previous) {
    const absl::Status usable =
        fresh.ok() ? CheckDates(CertificatesOf(*fresh, settings)) : fresh.status();
    if (!usable.ok()) {
      spdlog::warn("{}; keeping the previous certificates", MessageOf(usable));
      return previous->context;
    }
  }
  if (!fresh.ok()) return fresh;
  // If there are none, the handshake says that the certificate is not trusted.
  if (settings.ca_file.empty()) SSL_CTX_set_default_verify_paths(fresh->ssl->native_handle());
  loaded.Keep(files, {stamps, *fresh});
  return fresh;
}

}  // namespace cistern::redis
