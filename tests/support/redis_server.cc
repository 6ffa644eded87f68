#include "tests/support/redis_server.h"

#include <algorithm>
#include <array>
#include <csignal>
#include <cstddef>
#include <cstdlib>
#include <stdexcept>
#include <utility>

#include "absl/strings/str_split.h"
#include "tests/support/free_port.h"
#include "tests/support/wait.h"

namespace cistern::test {
namespace {

std::string ServerProgram() {
  const char* program = std::getenv("CISTERN_TEST_REDIS_SERVER");
  return program != nullptr ? program : "redis-server";
}

}  // namespace

const std::string& ServerVersion() {
  static const std::string version = RunProcess({ServerProgram(), "--version"}).out;
  return version;
}

bool ServerLacks(std::string_view line) {
  constexpr std::array kLaterCommands = {"BLMPOP",   "EVALSHA_RO", "EVAL_RO",   "FCALL_RO",
                                         "FUNCTION", "QUIT",       "SSUBSCRIBE"};
  return IsRedis6() && std::ranges::any_of(kLaterCommands, [&](const char* name) {
           return line.find(name) != std::string_view::npos;
         });
}

RedisServer::RedisServer(RedisOptions options) : options_(std::move(options)) {
  if (options_.port == 0 && options_.listen != Listen::kUnixSocket) options_.port = FreePort();
  directory_.Write("redis.conf", options_.config + '\n');
  Restart();
}

std::string RedisServer::address() const {
  if (options_.listen == Listen::kUnixSocket) return socket_path();
  return (options_.listen == Listen::kIpv6 ? "[::1]:" : "127.0.0.1:") + std::to_string(port());
}

std::string RedisServer::url() const {
  if (options_.listen == Listen::kUnixSocket) return "unix://" + address();
  return (options_.tls != nullptr ? "rediss://" : "redis://") + address();
}

RedisReply RedisServer::Run(const std::vector<std::string>& args) {
  const std::lock_guard lock(mutex_);
  if (!client_ || client_->closed()) client_ = Connect();
  return client_->Run(args);
}

RedisClient RedisServer::Connect() const {
  RedisClient client(socket_path());
  if (!options_.password.empty()) client.Run({"AUTH", options_.password});
  return client;
}

std::vector<ClientRow> RedisServer::Clients(std::string_view name_prefix) {
  const RedisReply list = Command("CLIENT", "LIST");
  if (list.error()) throw std::runtime_error("CLIENT LIST: " + list.text);
  std::vector<ClientRow> rows;
  for (const auto line : absl::StrSplit(list.text, '\n', absl::SkipEmpty())) {
    ClientRow row;
    for (const auto field : absl::StrSplit(line, ' ')) {
      row.insert(absl::StrSplit(field, absl::MaxSplits('=', 1)));
    }
    if (row["name"].starts_with(name_prefix)) rows.push_back(std::move(row));
  }
  return rows;
}

std::string RedisServer::Info(std::string_view field) {
  const RedisReply info = Command("INFO", "everything");
  if (info.error()) throw std::runtime_error("INFO: " + info.text);
  const std::string label = '\n' + std::string(field) + ':';
  const std::size_t found = info.text.find(label);
  if (found == std::string::npos) return "";
  const std::size_t start = found + label.size();
  return info.text.substr(start, info.text.find('\r', start) - start);
}

std::int64_t RedisServer::CommandCount(std::string_view name) {
  const std::string statistics = Info("cmdstat_" + std::string(name));  // "calls=3,usec=..."
  return statistics.empty() ? 0 : std::stoll(statistics.substr(statistics.find('=') + 1));
}

void RedisServer::Kill() {
  process_->Signal(SIGKILL);
  process_->Wait();
}

void RedisServer::Restart() {
  process_.reset();
  process_.emplace(CommandLine(), ProcessOptions{.directory = directory_.path()});
  // The Unix socket opens after a plain port. Later versions open a TLS port last, so only an
  // answer shows that it is open.
  const auto accepting = [this] {
    try {
      RedisClient client(socket_path());
      if (options_.tls != nullptr) client.Run({"ECHO", "open"});
      return !client.closed();
    } catch (const std::runtime_error&) {
      return false;
    }
  };
  if (!WaitUntil([&] { return !process_->running() || accepting(); }) || !process_->running()) {
    throw std::runtime_error("Redis did not start:\n" + process_->out() + process_->err());
  }
}

void RedisServer::Freeze() {
  process_->Signal(SIGSTOP);
  const std::string status = "/proc/" + std::to_string(process_->pid()) + "/status";
  if (!WaitUntil([&] { return ReadFile(status).find("(stopped)") != std::string::npos; })) {
    throw std::runtime_error("Redis did not stop");
  }
}

void RedisServer::Thaw() { process_->Signal(SIGCONT); }

std::vector<std::string> RedisServer::CommandLine() const {
  std::vector<std::string> line = {ServerProgram(), directory_.Path("redis.conf")};
  const auto set = [&line](const std::string& name, const std::string& value) {
    line.insert(line.end(), {"--" + name, value});
  };
  set("bind", options_.listen == Listen::kIpv6 ? "::1" : "127.0.0.1");
  set("port", options_.tls != nullptr ? "0" : std::to_string(port()));
  set("unixsocket", socket_path());
  set("save", "");
  if (!IsRedis6()) set("enable-debug-command", "yes");
  set("repl-diskless-sync-delay", "0");
  if (!options_.password.empty()) set("requirepass", options_.password);
  if (options_.tls != nullptr) {
    set("tls-port", std::to_string(port()));
    set("tls-cert-file", options_.tls->server().cert_file);
    set("tls-key-file", options_.tls->server().key_file);
    set("tls-ca-cert-file", options_.tls->ca_file());
    set("tls-auth-clients", "no");
  }
  line.insert(line.end(), options_.arguments.begin(), options_.arguments.end());
  return line;
}

}  // namespace cistern::test
