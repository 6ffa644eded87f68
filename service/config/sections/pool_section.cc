#include "service/config/sections/pool_section.h"

#include <array>
#include <map>
#include <utility>
#include <variant>

#include "service/config/syntax/scalars.h"
#include "service/config/syntax/spelling.h"
#include "spdlog/fmt/fmt.h"

namespace cistern::service {
namespace {

// Folded, and without the "millis" or "duration" that Jedis's versions add.
constexpr auto kJedisNames = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"maxactive", "max_total_per_key"},
    {"maxtotal", "max_total_per_key"},
    {"maxidle", "max_idle_per_key"},
    {"minidle", "min_idle_per_key"},
    {"minevictableidletime", "min_evictable_idle"},
    {"softminevictableidletime", "soft_min_evictable_idle"},
    {"whenexhaustedaction", "block_when_exhausted"},
});

void ReadPoolOption(const Field& field, int& out) { field.Read(out, ParseInteger); }
void ReadPoolOption(const Field& field, bool& out) { field.Read(out, ParseBool); }
void ReadPoolOption(const Field& field, Duration& out) { field.Read(out, ParseDuration); }

}  // namespace

void ReadPoolSection(const Field& field, PoolScope scope, pool::Options& options) {
  const bool valid_before = pool::Validate(options).ok();
  Section section(field);
  std::map<std::string_view, Field> given;
  for (const pool::OptionField& option : pool::OptionFields()) {
    const Field value = section[option.name];
    if (!value) continue;
    if (option.pool_wide && scope == PoolScope::kOneCache) {
      value.Fail(
          "counts across all caches, so it belongs in the top-level pool; the limit for one cache, "
          "Jedis's maxTotal, is max_total_per_key");
      continue;
    }
    std::visit([&](auto member) { ReadPoolOption(value, options.*member); }, option.member);
    given.emplace(option.name, value);
  }
  section.RefuseOtherKeys(PoolOptionHint);

  // A mistake at the top level is not reported again for every cache.
  if (const absl::Status status = pool::Validate(options); valid_before && !status.ok()) {
    const std::string message(status.message());
    const auto culprit = given.find(std::string_view(message).substr(0, message.find(' ')));
    (culprit != given.end() ? culprit->second : field).Fail(message);
  }
}

std::string PoolOptionHint(std::string_view key) {
  for (const std::string_view suffix : {"millis", "duration"}) {
    if (key.ends_with(suffix)) key.remove_suffix(suffix.size());
  }
  std::string wanted(key);
  for (const auto& [jedis, ours] : kJedisNames) {
    if (key == jedis) wanted = FoldSpelling(ours);
  }
  for (const pool::OptionField& option : pool::OptionFields()) {
    if (FoldSpelling(option.name) != wanted) continue;
    const bool timed = std::holds_alternative<Duration pool::Options::*>(option.member);
    return fmt::format("use pool.{}{}", option.name, timed ? ", with a unit, as in 2000ms" : "");
  }
  return "";
}

}  // namespace cistern::service
