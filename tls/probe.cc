#include "tls/probe.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>

#include <memory>

#include "tls/pem.h"

namespace cistern::tls {

std::optional<Validity> ValidityShownBy(const std::string& address, std::chrono::seconds timeout) {
  const std::unique_ptr<SSL_CTX, decltype(&SSL_CTX_free)> context(SSL_CTX_new(TLS_client_method()),
                                                                  SSL_CTX_free);
  // A farewell to a server that has hung up would raise SIGPIPE.
  SSL_CTX_set_quiet_shutdown(context.get(), 1);
  const Buffer connection(BIO_new_ssl_connect(context.get()), BIO_free_all);
  BIO_set_conn_hostname(connection.get(), address.c_str());
  // Even a server that goes on to demand a client certificate has shown its own by then.
  constexpr int kNapMilliseconds = 10;
  BIO_do_connect_retry(connection.get(), static_cast<int>(timeout.count()), kNapMilliseconds);
  ERR_clear_error();

  SSL* ssl = nullptr;
  BIO_get_ssl(connection.get(), &ssl);
  const STACK_OF(X509)* const chain = SSL_get_peer_cert_chain(ssl);
  const Buffer pem = NewBuffer();
  for (int i = 0; i < sk_X509_num(chain); ++i)
    PEM_write_bio_X509(pem.get(), sk_X509_value(chain, i));
  return ValidityOfChain(TextOf(pem));
}

}  // namespace cistern::tls
