// The keys of a `pool` section. Its rows are those of pool/options.cc.

#include <array>
#include <utility>
#include <variant>

#include "base/errors.h"
#include "service/config/keys/keys.h"
#include "service/config/syntax/scalars.h"
#include "service/config/syntax/spelling.h"
#include "service/config/table/values.h"
#include "spdlog/fmt/fmt.h"

namespace cistern::service::settings {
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

// pool::Validate() checks the ranges. The chart takes a number as a limit, but for these two.
Type<pool::Options> PoolOptionAt(int pool::Options::* member) {
  const char* form = "limit";
  if (member == &pool::Options::min_idle_per_key) form = "count";
  if (member == &pool::Options::num_tests_per_eviction_run) form = "integer";
  return At(member, Scalar<int>(form, ParseInteger));
}
Type<pool::Options> PoolOptionAt(bool pool::Options::* member) { return At(member, Switch()); }
Type<pool::Options> PoolOptionAt(Duration pool::Options::* member) {
  return At(member, DurationOrOff());
}

void RefusePoolWideOption(const Field& field, pool::Options& /*options*/) {
  if (!field) return;
  field.Fail(
      "counts across all caches, so it belongs in the top-level pool; the limit for one cache, "
      "Jedis's maxTotal, is max_total_per_key");
}

// Lays a refusal to the option without which it would not arise.
void CheckPoolOptions(const Section& keys, const pool::Options& options) {
  const absl::Status refusal = pool::Validate(options);
  if (refusal.ok()) return;
  const pool::Options defaults;
  for (const pool::OptionField& option : pool::OptionFields()) {
    pool::Options without = options;
    std::visit([&](auto member) { without.*member = defaults.*member; }, option.member);
    const Field field = keys[option.name];
    if (field && pool::Validate(without) != refusal) return field.Fail(MessageOf(refusal));
  }
  // A mistake at the top level is not reported again for every cache that inherits it.
  if (keys.whole().mistakes().empty()) keys.whole().Fail(MessageOf(refusal));
}

}  // namespace

Type<pool::Options> PoolKeys(PoolScope scope) {
  Table<pool::Options> table = {.name = scope == PoolScope::kAllCaches ? "pool" : "cachePool",
                                .rules = {CheckPoolOptions},
                                .hint = PoolOptionHint};
  for (const pool::OptionField& option : pool::OptionFields()) {
    Type<pool::Options> type =
        std::visit([](auto member) { return PoolOptionAt(member); }, option.member);
    if (option.pool_wide && scope == PoolScope::kOneCache) {
      type.outline = {};
      type.read = RefusePoolWideOption;
    }
    table.keys.push_back(
        {std::string(option.name), std::move(type), kApplies, "See docs/pool.md."});
  }
  return SectionOf(std::move(table));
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

}  // namespace cistern::service::settings
