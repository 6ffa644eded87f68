#ifndef CISTERN_TESTS_SUPPORT_REDIS_SERVER_H_
#define CISTERN_TESTS_SUPPORT_REDIS_SERVER_H_

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tests/support/certificates.h"
#include "tests/support/process.h"
#include "tests/support/redis_client.h"
#include "tests/support/temp_dir.h"

namespace cistern::test {

enum class Listen { kIpv4, kIpv6, kUnixSocket };

struct RedisOptions {
  // Command-line arguments, such as {"--timeout", "1"} or {"--sentinel"}.
  std::vector<std::string> arguments;
  // Its configuration file, which a sentinel needs.
  std::string config;
  // For the default user.
  std::string password;
  Listen listen = Listen::kIpv4;
  // Makes the port speak TLS. Add {"--tls-auth-clients", "yes"} to ask for client certificates.
  const TestCertificates* tls = nullptr;
  std::uint16_t port = 0;  // 0 for a free one.
};

// The fields of one line of CLIENT LIST, such as "id", "name", "db" and "cmd".
using ClientRow = std::map<std::string, std::string>;

// The output of --version from the program that RedisServer runs: "Redis server v=7.0.15 ...".
const std::string& ServerVersion();
inline bool IsRedis6() { return ServerVersion().starts_with("Redis server v=6."); }

// Whether `line` names a command that Redis 6.2 does not list, and that is the server.
bool ServerLacks(std::string_view line);

// For a test of something that the oldest supported Redis lacks.
#define SKIP_ON_REDIS_6(feature) \
  if (::cistern::test::IsRedis6()) GTEST_SKIP() << "Redis 6.2 has no " feature

// A real redis-server that saves nothing unasked and ends with this object. The variable
// CISTERN_TEST_REDIS_SERVER names another program to run, such as valkey-server.
//
// The test's own commands go over a Unix socket, whatever the server listens on besides. Command
// and the functions built on it are thread-safe.
class RedisServer {
 public:
  // Returns once the server accepts connections.
  explicit RedisServer(RedisOptions options = {});

  std::uint16_t port() const { return options_.port; }
  std::string socket_path() const { return directory_.Path("redis.sock"); }
  // HOST:PORT, or the socket's path.
  std::string address() const;
  // With neither credentials nor database.
  std::string url() const;
  const TempDir& directory() const { return directory_; }
  const Process& process() const { return *process_; }

  // Takes strings and numbers. One connection is kept, so SELECT lasts until it breaks.
  template <typename... Args>
  RedisReply Command(const Args&... args) {
    return Run({Argument(args)...});
  }
  RedisReply Run(const std::vector<std::string>& args);
  // A further connection, logged in.
  RedisClient Connect() const;

  // The connections whose name starts with `name_prefix`.
  std::vector<ClientRow> Clients(std::string_view name_prefix = "cistern:");
  // A field of INFO, such as "role"; empty if there is none.
  std::string Info(std::string_view field);
  // How often a command ran, by its name in INFO: "get", "client|setname".
  std::int64_t CommandCount(std::string_view name);

  void Kill();
  // Kills it if it runs, and starts it on the same port and files.
  void Restart();
  // While frozen it answers nothing, though the kernel still accepts connections.
  void Freeze();
  void Thaw();

 private:
  static std::string Argument(std::string_view text) { return std::string(text); }
  static std::string Argument(std::int64_t number) { return std::to_string(number); }
  static std::string Argument(int number) { return std::to_string(number); }

  std::vector<std::string> CommandLine() const;

  RedisOptions options_;
  TempDir directory_;
  std::optional<Process> process_;
  std::mutex mutex_;
  std::optional<RedisClient> client_;  // Guarded by `mutex_`.
};

}  // namespace cistern::test

#endif  // CISTERN_TESTS_SUPPORT_REDIS_SERVER_H_
