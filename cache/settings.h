#ifndef CISTERN_CACHE_SETTINGS_H_
#define CISTERN_CACHE_SETTINGS_H_

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "pool/clock.h"
#include "redis/settings.h"

namespace cistern::cache {

struct NearCacheSettings {
  std::size_t max_bytes = std::size_t{64} << 20;
  std::int64_t max_entries = -1;  // -1 for no limit.
  std::string policy = "adaptive";
  Duration max_ttl = std::chrono::minutes(5);  // Positive, or kOff.
  std::vector<std::string> prefixes;           // Empty keeps any key.

  bool operator==(const NearCacheSettings&) const = default;
};

// What a client may do with a cache. Each level includes the ones before it.
enum class Access { kNone, kRead, kWrite, kScript };

// One entry of a cache's `scripts:`. Its Lua comes from exactly one of three places.
struct Script {
  std::string_view lua() const {
    return !builtin.empty() ? builtin : !source.empty() ? source : source_in_file;
  }

  std::string source;
  std::string source_file;
  std::string source_in_file;      // What `source_file` held when the configuration was loaded.
  std::string builtin;             // The Lua of one of builtin_scripts.h.
  Access access = Access::kWrite;  // What a caller needs.

  bool operator==(const Script&) const = default;
};

// One entry of `caches:`.
struct Settings {
  std::string name;  // Letters, digits, '_', '-' and '.'.
  redis::Deployment deployment;
  redis::Tuning tuning;
  Duration default_ttl = kOff;  // Positive, or kOff.
  double ttl_jitter = 0;        // From 0 to below 1.
  std::optional<NearCacheSettings> near_cache;
  std::map<std::string, Script, std::less<>> scripts;

  bool operator==(const Settings&) const = default;
};

// `limits:`, shared by all caches. Each is positive.
struct Limits {
  std::size_t max_message_size = std::size_t{16} << 20;
  int max_batch_operations = 10'000;
  std::size_t max_pending_bytes = std::size_t{256} << 20;

  bool operator==(const Limits&) const = default;
};

}  // namespace cistern::cache

#endif  // CISTERN_CACHE_SETTINGS_H_
