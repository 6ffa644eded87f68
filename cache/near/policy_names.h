#ifndef CISTERN_CACHE_NEAR_POLICY_NAMES_H_
#define CISTERN_CACHE_NEAR_POLICY_NAMES_H_

#include <algorithm>
#include <array>
#include <string_view>

#include "cache/near/policies/policy.h"

namespace cistern::cache {

// The values of `near_cache.policy`.
inline constexpr auto kPolicyNames = [] {
  std::array<std::string_view, kPolicies.size()> names;
  std::ranges::transform(kPolicies, names.begin(), &PolicyKind::name);
  return names;
}();

}  // namespace cistern::cache

#endif  // CISTERN_CACHE_NEAR_POLICY_NAMES_H_
