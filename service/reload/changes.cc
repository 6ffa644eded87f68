#include "service/reload/changes.h"

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <string_view>
#include <utility>
#include <variant>

#include "pool/options.h"
#include "service/config/sections/server_section.h"

namespace cistern::service {
namespace {

template <typename Entry>
const Entry* FindNamed(const std::vector<Entry>& entries, const std::string& name) {
  const auto found = std::ranges::find(entries, name, &Entry::name);
  return found == entries.end() ? nullptr : &*found;
}

void KeepOverrides(const pool::Options& previous, const pool::Options& running,
                   pool::Options& next) {
  for (const pool::OptionField& field : pool::OptionFields()) {
    std::visit(
        [&](auto member) {
          if (next.*member == previous.*member) next.*member = running.*member;
        },
        field.member);
  }
}

class ChangeList {
 public:
  template <typename Value>
  void Compare(const std::string& key, const Value& before, const Value& after) {
    if (before != after) lines_.push_back(key + " changed");
  }

  void Compare(const std::string& key, const pool::Options& before, const pool::Options& after) {
    for (const std::string& option : DifferingKeys(before, after)) {
      lines_.push_back(fmt::format("{}.{} changed", key, option));
    }
  }

  void Compare(const std::string& key, const ClientConfig& before, const ClientConfig& after) {
    Compare(key + ".token_file", before.token, after.token);
    Compare(key + ".certificate_name", before.certificate_name, after.certificate_name);
    Compare(key + ".caches", before.caches, after.caches);
  }

  void Compare(const std::string& key, const cache::Settings& before,
               const cache::Settings& after) {
    if (before.deployment != after.deployment) lines_.push_back(key + " connects differently");
    Compare(key + ".connect_timeout", before.tuning.connect_timeout, after.tuning.connect_timeout);
    Compare(key + ".command_timeout", before.tuning.command_timeout, after.tuning.command_timeout);
    Compare(key + ".allow_commands", before.tuning.allow_commands, after.tuning.allow_commands);
    Compare(key + ".pool", before.tuning.pool, after.tuning.pool);
    Compare(key + ".default_ttl", before.default_ttl, after.default_ttl);
    Compare(key + ".ttl_jitter", before.ttl_jitter, after.ttl_jitter);
    Compare(key + ".near_cache", before.near_cache, after.near_cache);
  }

  template <typename Entry>
  void CompareByName(const std::string& key, const std::vector<Entry>& before,
                     const std::vector<Entry>& after) {
    for (const Entry& entry : before) {
      if (!FindNamed(after, entry.name)) lines_.push_back(key + "." + entry.name + " removed");
    }
    for (const Entry& entry : after) {
      if (const Entry* earlier = FindNamed(before, entry.name)) {
        Compare(key + "." + entry.name, *earlier, entry);
      } else {
        lines_.push_back(key + "." + entry.name + " added");
      }
    }
  }

  std::vector<std::string> Take() && { return std::move(lines_); }

 private:
  std::vector<std::string> lines_;
};

}  // namespace

std::vector<std::string> KeepStartupSettings(const Config& running, Config& next) {
  std::vector<std::string> keys;
  const auto keep = [&](const char* key, auto member) {
    if (next.*member == running.*member) return;
    next.*member = running.*member;
    keys.emplace_back(key);
  };
  keep("listen", &Config::listen);
  keep("admin_listen", &Config::admin_listen);
  keep("metrics_listen", &Config::metrics_listen);
  keep("io_threads", &Config::io_threads);
  keep("max_connection_age", &Config::max_connection_age);
  // Certificates rotate, but a port cannot start or stop asking for them.
  if (next.tls.has_value() != running.tls.has_value() ||
      next.VerifiesCallers() != running.VerifiesCallers()) {
    // A file that trades tokens for client certificates must not leave the data port open.
    if (next.clients.empty() && !running.VerifiesCallers() && next.VerifiesCallers()) {
      keep("clients", &Config::clients);
    }
    keep("tls", &Config::tls);
  }
  // The file may drop the admin token because of a change that has not taken effect.
  if (next.admin_token.empty() && !IsLoopback(next.admin_listen) && !next.VerifiesCallers()) {
    keep("admin_token_file", &Config::admin_token_file);
    next.admin_token = running.admin_token;
  }
  return keys;
}

void KeepPoolOverrides(const Config& previous, const Config& running, Config& next) {
  KeepOverrides(previous.pool, running.pool, next.pool);
  for (cache::Settings& cache : next.caches) {
    if (const cache::Settings* earlier = FindCache(previous, cache.name)) {
      KeepOverrides(earlier->tuning.pool, FindCache(running, cache.name)->tuning.pool,
                    cache.tuning.pool);
    }
  }
}

std::vector<std::string> DescribeChanges(const Config& before, const Config& after) {
  ChangeList list;
  list.Compare("drain", before.drain, after.drain);
  list.Compare("limits", before.limits, after.limits);
  list.Compare("admin_token_file", before.admin_token, after.admin_token);
  list.Compare("log_level", before.log_level, after.log_level);
  list.Compare("log_format", before.log_format, after.log_format);
  list.Compare("slow_call_threshold", before.slow_call_threshold, after.slow_call_threshold);
  list.Compare("pool", before.pool, after.pool);
  list.CompareByName("clients", before.clients, after.clients);
  list.CompareByName("caches", before.caches, after.caches);
  return std::move(list).Take();
}

const cache::Settings* FindCache(const Config& config, const std::string& name) {
  return FindNamed(config.caches, name);
}

std::vector<std::string> DifferingKeys(const pool::Options& a, const pool::Options& b) {
  std::vector<std::string> keys;
  for (const pool::OptionField& field : pool::OptionFields()) {
    if (std::visit([&](auto member) { return a.*member != b.*member; }, field.member)) {
      keys.emplace_back(field.name);
    }
  }
  return keys;
}

}  // namespace cistern::service
