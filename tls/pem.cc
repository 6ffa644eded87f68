#include "tls/pem.h"

#include <openssl/err.h>
#include <openssl/pem.h>

#include <cstddef>

namespace cistern::tls {

std::vector<Certificate> ParseCertificates(std::string_view pem) {
  const Buffer input(BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())), BIO_free_all);
  const auto no_passphrase = [](char*, int, int, void*) { return -1; };
  std::vector<Certificate> certificates;
  while (X509* const next = PEM_read_bio_X509_AUX(input.get(), nullptr, no_passphrase, nullptr)) {
    certificates.emplace_back(next, X509_free);
  }
  ERR_clear_error();  // The end of the text counts as an error.
  return certificates;
}

Buffer NewBuffer() { return {BIO_new(BIO_s_mem()), BIO_free_all}; }

std::string_view TextOf(const Buffer& buffer) {
  char* data = nullptr;
  const auto size = static_cast<std::size_t>(BIO_get_mem_data(buffer.get(), &data));
  return {data, size};
}

}  // namespace cistern::tls
