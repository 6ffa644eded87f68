#ifndef CISTERN_TESTS_NEAR_TEST_STORE_H_
#define CISTERN_TESTS_NEAR_TEST_STORE_H_

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "cache/near/store/store.h"
#include "cache/settings.h"

namespace cistern::cache {

// A store with a clock that the test moves.
struct TestStore : Store {
  explicit TestStore(const NearCacheSettings& settings = {}, Offload offload = nullptr)
      : Store(settings, std::move(offload)) {}
  TestStore(std::string_view policy, std::int64_t max_entries)
      : Store({.max_entries = max_entries, .policy = std::string(policy)}) {}

  void Put(std::string_view key, std::string_view value = "v", Duration ttl = kOff) {
    BeginFill(key, now, nullptr).fill->Fill({.found = true, .value = value, .ttl = ttl}, now);
  }

  // The value, "(nil)" for a kept miss, or "(unknown)".
  std::string Get(std::string_view key) {
    std::string value;
    const Lookup lookup = Find(key, now, [&](std::string_view kept) { value = kept; });
    if (lookup == Lookup::kValue) return value;
    return lookup == Lookup::kNoSuchKey ? "(nil)" : "(unknown)";
  }

  bool Has(std::string_view key) { return Get(key) != "(unknown)"; }

  // Reads `key` as a caller would, filling it on a miss.
  void Use(std::string_view key) {
    if (!Has(key)) Put(key);
  }

  // Each character of `keys` is a key.
  void PutEach(std::string_view keys, Duration ttl = kOff) {
    for (const char key : keys) Put({&key, 1}, "v", ttl);
  }
  std::string Held(std::string keys) {
    std::erase_if(keys, [&](char key) { return !Has({&key, 1}); });
    return keys;
  }

  TimePoint now{std::chrono::hours(1)};
};

}  // namespace cistern::cache

#endif  // CISTERN_TESTS_NEAR_TEST_STORE_H_
