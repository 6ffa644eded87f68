#ifndef CISTERN_TESTS_END_TO_END_NEAR_CACHE_PROBES_H_
#define CISTERN_TESTS_END_TO_END_NEAR_CACHE_PROBES_H_

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <string>

#include "tests/support/service/client.h"
#include "tests/support/wait.h"

namespace cistern::test {

inline v1::NearCacheStats NearStats(const Client& cistern) {
  const auto stats = cistern.Call(&AdminRpc::GetNearCacheStats);
  return stats->caches_size() == 1 ? stats->caches(0) : v1::NearCacheStats();
}

[[nodiscard]] inline bool WaitForTracking(const Client& cistern, bool tracking = true) {
  return WaitUntil([&] { return NearStats(cistern).tracking() == tracking; });
}

// Waits until a read of `key` matches `expected` and comes from memory. The invalidation for an
// earlier write may still be on its way, so one read is not enough.
template <typename Matcher>
[[nodiscard]] bool WaitForNearHit(const Client& cistern, const std::string& key,
                                  const Matcher& expected) {
  return WaitUntil([&] {
    const std::int64_t hits = NearStats(cistern).hit_count();
    return testing::Value(cistern.Get(key), expected) && NearStats(cistern).hit_count() > hits;
  });
}

// The step of Diagnose that is about tracking; the first failed one if there are several.
inline v1::DiagnosisStep TrackingStep(const Client& cistern) {
  const auto diagnosis = cistern.Call(&AdminRpc::Diagnose);
  v1::DiagnosisStep chosen;
  for (const v1::DiagnosisStep& step : diagnosis->steps()) {
    if (step.name() == "tracking" && (chosen.name().empty() || chosen.ok())) chosen = step;
  }
  return chosen;
}

}  // namespace cistern::test

#endif  // CISTERN_TESTS_END_TO_END_NEAR_CACHE_PROBES_H_
