#include "redis/io/system_error.h"

#include <openssl/err.h>
#include <openssl/ssl.h>

#include <asio/error.hpp>
#include <asio/ssl/error.hpp>
#include <cerrno>

namespace cistern::redis {
namespace {

Cause CauseOfErrno(int number, Cause otherwise) {
  switch (number) {
    case EMFILE:
    case ENFILE:
      return Cause::kOutOfDescriptors;
    case ENOENT:
      return Cause::kNoSuchFile;
    case ECONNREFUSED:
      return Cause::kConnectionRefused;
    default:
      return otherwise;
  }
}

Cause CauseOfTlsReason(int reason, Cause otherwise) {
  switch (reason) {
    case SSL_R_CERTIFICATE_VERIFY_FAILED:
      return Cause::kUntrustedServer;
    case SSL_R_WRONG_VERSION_NUMBER:
      return Cause::kNotTls;
    case SSL_R_TLSV13_ALERT_CERTIFICATE_REQUIRED:
      return Cause::kClientCertificateMissing;
    case SSL_R_SSLV3_ALERT_CERTIFICATE_EXPIRED:
      return Cause::kClientCertificateExpired;
    default:
      return reason >= SSL_AD_REASON_OFFSET ? Cause::kTlsAlert : otherwise;
  }
}

}  // namespace

Cause CauseOfSystemError(std::error_code error, Cause otherwise) {
  const std::error_category& category = error.category();
  if (category == asio::error::get_ssl_category()) {
    const auto code = static_cast<unsigned>(error.value());
    if (ERR_GET_LIB(code) == ERR_LIB_SYS) return CauseOfErrno(ERR_GET_REASON(code), otherwise);
    if (ERR_GET_LIB(code) == ERR_LIB_SSL) return CauseOfTlsReason(ERR_GET_REASON(code), otherwise);
    return otherwise;
  }
  const bool is_errno = category == asio::error::get_system_category() ||
                        category == std::system_category() || category == std::generic_category();
  return is_errno ? CauseOfErrno(error.value(), otherwise) : otherwise;
}

}  // namespace cistern::redis
