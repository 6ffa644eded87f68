#include "service/config/sections/cache_section.h"

#include <algorithm>
#include <map>
#include <string_view>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "cache/near/policy_names.h"
#include "service/config/sections/deployment_section.h"
#include "service/config/sections/pool_section.h"
#include "service/config/sections/values.h"
#include "service/config/syntax/scalars.h"
#include "service/config/syntax/spelling.h"

namespace cistern::service {
namespace {

std::string CacheKeyHint(std::string_view key) {
  constexpr std::string_view kUrlParts[] = {"host",     "port", "address",  "user",
                                            "username", "db",   "database", "ssl"};
  if (std::ranges::count(kUrlParts, key) > 0) {
    return "that is part of url, as in redis://user:password@host:6379/0 (rediss:// for TLS)";
  }
  if (key == "password") return "use password_file, or put the password in url";
  if (key == "timeout" || key == "sotimeout") return "use connect_timeout and command_timeout";
  return PoolOptionHint(key);
}

// "config get", and "config|get" as ACL rules have it, become "CONFIG GET".
absl::StatusOr<std::string> ParseCommandName(std::string_view text) {
  const std::vector<std::string> words = absl::StrSplit(absl::AsciiStrToUpper(std::string(text)),
                                                        absl::ByAnyChar(" |"), absl::SkipEmpty());
  if (words.empty() || words.size() > 2 || !std::ranges::all_of(words, IsPlainName)) {
    return absl::InvalidArgumentError("expected one command, such as FLUSHDB or CONFIG GET");
  }
  return absl::StrJoin(words, " ");
}

absl::StatusOr<std::string_view> ParsePolicyName(std::string_view text) {
  const auto index = FindChoice(text, {cache::kPolicyNames.begin(), cache::kPolicyNames.end()});
  if (!index.ok()) return index.status();
  return cache::kPolicyNames[*index];
}

cache::NearCacheSettings ReadNearCache(const Field& field) {
  cache::NearCacheSettings near;
  Section section(field);
  section["max_bytes"].Read(near.max_bytes, ParsePositiveSize);
  const Field entries = section["max_entries"];
  if (entries.Read(near.max_entries, ParseInteger) && near.max_entries < 1 &&
      near.max_entries != -1) {
    entries.Fail("must be above 0; use -1 for no limit");
  }
  section["policy"].Read(near.policy, ParsePolicyName);
  section["max_ttl"].Read(near.max_ttl, ParsePositiveDurationOrOff);
  section["prefixes"].ReadList(near.prefixes, ParseText);
  section.RefuseOtherKeys();
  return near;
}

cache::Settings ReadCache(const std::string& name, const Field& field, const pool::Options& pool,
                          const std::string& url_flag) {
  if (field.Is(YamlNode::Kind::kScalar)) field.Fail("expected settings, such as {url: URL}");
  Section section(field);
  cache::Settings cache{.name = name, .deployment = ReadDeployment(field, section, url_flag)};

  redis::Tuning& tuning = cache.tuning;
  section["connect_timeout"].Read(tuning.connect_timeout, ParsePositiveDurationOrOff);
  section["command_timeout"].Read(tuning.command_timeout, ParsePositiveDurationOrOff);
  section["allow_commands"].ReadList(tuning.allow_commands, ParseCommandName);
  tuning.pool = pool;
  ReadPoolSection(section["pool"], PoolScope::kOneCache, tuning.pool);

  section["default_ttl"].Read(cache.default_ttl, ParsePositiveDurationOrOff);
  const Field jitter = section["ttl_jitter"];
  if (jitter.Read(cache.ttl_jitter, ParseFraction) &&
      (cache.ttl_jitter < 0 || cache.ttl_jitter >= 1)) {
    jitter.Fail("must be from 0 to below 1; 0.1 shortens a TTL by up to 10%");
  }
  if (const Field near = section["near_cache"]; IsSwitchedOn(near)) {
    cache.near_cache = ReadNearCache(near);
  }
  section.RefuseOtherKeys(CacheKeyHint);
  return cache;
}

}  // namespace

std::vector<cache::Settings> ReadCaches(const Field& field, const pool::Options& pool,
                                        const std::string& url_flag) {
  const std::string default_name = "default";
  std::map<std::string, Field> entries = field.Named();
  if (!url_flag.empty()) entries.try_emplace(default_name, field.Absent(default_name));
  if (entries.empty()) {
    field.Fail("none is configured; pass --redis URL, or list them in the file given to --config");
  }
  std::vector<cache::Settings> caches;
  caches.reserve(entries.size());
  for (const auto& [name, entry] : entries) {
    caches.push_back(ReadCache(name, entry, pool, name == default_name ? url_flag : ""));
  }
  return caches;
}

}  // namespace cistern::service
