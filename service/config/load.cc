#include "service/config/load.h"

#include <cstddef>
#include <set>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "redis/secret_file.h"
#include "service/config/sections/cache_section.h"
#include "service/config/sections/pool_section.h"
#include "service/config/sections/security_section.h"
#include "service/config/sections/server_section.h"
#include "service/config/syntax/field.h"
#include "service/config/syntax/yaml_tree.h"

namespace cistern::service {
namespace {

constexpr std::size_t kMaxConfigFileBytes = std::size_t{4} << 20;

std::string TopLevelKeyHint(std::string_view key) {
  if (key == "redis" || key == "url") return "use caches.default.url";
  return PoolOptionHint(key);
}

}  // namespace

absl::StatusOr<Config> LoadConfig(const CommandLine& command_line) {
  if (command_line.config_file.empty()) return ParseConfig("", command_line);
  const auto yaml = redis::ReadTextFile(command_line.config_file, kMaxConfigFileBytes);
  if (yaml.ok()) return ParseConfig(*yaml, command_line);
  if (redis::LooksLikeUrl(command_line.config_file)) {
    return absl::InvalidArgumentError(
        "--config or CISTERN_CONFIG: expected a file; give a URL as --redis URL");
  }
  return absl::InvalidArgumentError(yaml.status().message());
}

absl::StatusOr<Config> ParseConfig(std::string_view yaml, const CommandLine& command_line) {
  const auto root = ParseYaml(yaml);
  if (!root.ok()) {
    return absl::InvalidArgumentError(
        absl::StrCat(command_line.config_file, ":", root.status().message()));
  }
  Mistakes mistakes(command_line.config_file);
  Section top(Field(*root, mistakes));
  Config config;
  ReadPoolSection(top["pool"], PoolScope::kAllCaches, config.pool);
  config.caches = ReadCaches(top["caches"], config.pool, command_line.redis);
  ReadSecurity(top, config);
  ReadServer(top, command_line, config);
  top.RefuseOtherKeys(TopLevelKeyHint);
  if (absl::Status status = mistakes.ToStatus(); !status.ok()) return status;
  return config;
}

std::map<std::string, std::string> RedisSecretFiles(const Config& config) {
  std::map<std::string, std::string> files;
  const auto add_files_of = [&files](const std::string& section, const auto& server) {
    files[section + ".password_file"] = server.credentials.password_file;
    if (!server.tls) return;
    files[section + ".tls.ca_file"] = server.tls->ca_file;
    files[section + ".tls.cert_file"] = server.tls->cert_file;
    files[section + ".tls.key_file"] = server.tls->key_file;
  };
  for (const cache::Settings& cache : config.caches) {
    const std::string section = "caches." + cache.name;
    add_files_of(section, cache.deployment);
    if (cache.deployment.sentinel) add_files_of(section + ".sentinel", *cache.deployment.sentinel);
  }
  std::erase_if(files, [](const auto& entry) { return entry.second.empty(); });
  return files;
}

std::vector<std::string> WatchedFiles(const CommandLine& command_line, const Config& config) {
  std::set<std::string> files = {command_line.config_file, config.admin_token_file};
  if (config.tls) {
    files.insert({config.tls->cert_file, config.tls->key_file, config.tls->client_ca_file});
  }
  for (const ClientConfig& client : config.clients) files.insert(client.token_file);
  for (const auto& [key, path] : RedisSecretFiles(config)) files.insert(path);
  files.erase("");
  return {files.begin(), files.end()};
}

}  // namespace cistern::service
