#include "pool/options.h"

#include <array>

#include "absl/strings/str_cat.h"

namespace cistern::pool {
namespace {

constexpr auto kFields = std::to_array<OptionField>({
    {"max_total", &Options::max_total, /*pool_wide=*/true},
    {"max_total_per_key", &Options::max_total_per_key},
    {"max_idle_per_key", &Options::max_idle_per_key},
    {"min_idle_per_key", &Options::min_idle_per_key},
    {"max_waiters_per_key", &Options::max_waiters_per_key},
    {"block_when_exhausted", &Options::block_when_exhausted},
    {"max_wait", &Options::max_wait},
    {"lifo", &Options::lifo},
    {"test_on_create", &Options::test_on_create},
    {"test_on_borrow", &Options::test_on_borrow},
    {"test_on_return", &Options::test_on_return},
    {"test_while_idle", &Options::test_while_idle},
    {"time_between_eviction_runs", &Options::time_between_eviction_runs},
    {"num_tests_per_eviction_run", &Options::num_tests_per_eviction_run},
    {"min_evictable_idle", &Options::min_evictable_idle},
    {"soft_min_evictable_idle", &Options::soft_min_evictable_idle},
    {"max_lifetime", &Options::max_lifetime},
    {"remove_abandoned_timeout", &Options::remove_abandoned_timeout},
    {"remove_abandoned_on_borrow", &Options::remove_abandoned_on_borrow},
    {"remove_abandoned_on_maintenance", &Options::remove_abandoned_on_maintenance},
});

}  // namespace

std::span<const OptionField> OptionFields() { return kFields; }

absl::Status Validate(const Options& options) {
  for (const OptionField& field : kFields) {
    const auto* count = std::get_if<int Options::*>(&field.member);
    // -n there means one in n of the idle objects.
    if (count == nullptr || *count == &Options::num_tests_per_eviction_run) continue;
    if (options.**count < kNoLimit) {
      return absl::InvalidArgumentError(
          absl::StrCat(std::string(field.name), " is ", options.**count, "; use -1 for no limit"));
    }
  }
  return absl::OkStatus();
}

}  // namespace cistern::pool
