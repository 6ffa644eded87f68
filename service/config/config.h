#ifndef CISTERN_SERVICE_CONFIG_CONFIG_H_
#define CISTERN_SERVICE_CONFIG_CONFIG_H_

#include <chrono>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/address.h"
#include "cache/settings.h"
#include "pool/clock.h"
#include "pool/options.h"
#include "service/logging/logging.h"

namespace cistern::service {

struct ServerTls {
  std::string cert_file;
  std::string key_file;
  std::string client_ca_file;  // If set, callers must show a certificate that it signed.

  bool operator==(const ServerTls&) const = default;
};

// One entry of `clients:`. It has a token, a certificate name, or both.
struct ClientConfig {
  std::string name;
  std::string token_file;
  std::string token;  // What `token_file` held when the configuration was loaded.
  std::string certificate_name;
  std::map<std::string, cache::Access, std::less<>> caches;

  bool operator==(const ClientConfig&) const = default;
};

struct DrainConfig {
  Duration delay{};
  Duration timeout = std::chrono::seconds(20);

  bool operator==(const DrainConfig&) const = default;
};

// The file, variables and flags, merged and validated. Each field has a row in keys/.
struct Config {
  Address listen{.host = "127.0.0.1", .port = 50051};
  Address admin_listen{.host = "127.0.0.1", .port = 50052};
  Address metrics_listen{.host = "127.0.0.1", .port = 9464};
  int io_threads = 0;  // 0 for `auto`.
  Duration max_connection_age = std::chrono::minutes(5);
  std::size_t upload_window = std::size_t{320} << 10;
  DrainConfig drain;
  cache::Limits limits;
  std::optional<ServerTls> tls;
  std::string admin_token_file;
  std::string admin_token;  // What `admin_token_file` held when the configuration was loaded.
  std::vector<ClientConfig> clients;
  std::string log_level = "info";
  LogFormat log_format = LogFormat::kText;
  Duration slow_call_threshold = kOff;
  pool::Options pool;                   // The top level; each cache holds its own merged copy.
  std::vector<cache::Settings> caches;  // Sorted by name.

  // Whether callers must show a certificate.
  bool VerifiesCallers() const { return tls && !tls->client_ca_file.empty(); }

  bool operator==(const Config&) const = default;
};

// Judged without a look-up, so the only name that counts is "localhost".
bool IsLoopback(const Address& address);

}  // namespace cistern::service

#endif  // CISTERN_SERVICE_CONFIG_CONFIG_H_
