#ifndef CISTERN_POOL_OPTIONS_H_
#define CISTERN_POOL_OPTIONS_H_

#include <chrono>
#include <span>
#include <string>
#include <string_view>
#include <variant>

#include "absl/status/status.h"
#include "pool/clock.h"

namespace cistern::pool {

inline constexpr int kNoLimit = -1;

// How a group of keys behaves. docs/pool.md explains each field.
struct Options {
  // Across every key of the pool, so it counts only in the pool's default options.
  int max_total = kNoLimit;
  int max_total_per_key = 64;
  int max_idle_per_key = 8;
  int min_idle_per_key = 0;
  int max_waiters_per_key = 1024;
  bool block_when_exhausted = true;
  Duration max_wait = std::chrono::seconds(2);
  bool lifo = true;
  bool test_on_create = false;
  bool test_on_borrow = false;
  bool test_on_return = false;
  bool test_while_idle = true;
  Duration time_between_eviction_runs = std::chrono::seconds(30);
  int num_tests_per_eviction_run = -1;
  Duration min_evictable_idle = std::chrono::seconds(60);
  Duration soft_min_evictable_idle = kOff;
  Duration max_lifetime = std::chrono::minutes(30);
  Duration remove_abandoned_timeout = std::chrono::minutes(5);
  bool remove_abandoned_on_borrow = true;
  bool remove_abandoned_on_maintenance = true;

  bool operator==(const Options&) const = default;
};

// From when min_idle_per_key holds for a key.
enum class MinIdle { kFromStart, kFromFirstUse, kNever };

// What is fixed about a key for as long as it is in the pool.
struct KeyTraits {
  // The keys of a group share their options and their eviction runs.
  std::string group;
  MinIdle min_idle = MinIdle::kFromStart;
  bool reclaims_abandoned = false;
  // False exempts the key's objects from the idle time limits and from max_lifetime.
  bool ages = true;
};

// A row of the one table that drives parsing, validation and the admin RPCs.
struct OptionField {
  std::string_view name;  // As spelled in the configuration file and in PoolConfig.
  std::variant<int Options::*, bool Options::*, Duration Options::*> member;
  bool pool_wide = false;  // May not differ between groups.
};

std::span<const OptionField> OptionFields();

// InvalidArgument, with a message that starts with the field's name, if a value is out of range or
// contradicts another.
absl::Status Validate(const Options& options);

}  // namespace cistern::pool

#endif  // CISTERN_POOL_OPTIONS_H_
