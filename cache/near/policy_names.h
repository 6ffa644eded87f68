#ifndef CISTERN_CACHE_NEAR_POLICY_NAMES_H_
#define CISTERN_CACHE_NEAR_POLICY_NAMES_H_

#include <array>
#include <string_view>

namespace cistern::cache {

// The values of `near_cache.policy`.
inline constexpr auto kPolicyNames = std::to_array<std::string_view>({
    "adaptive",
    "noeviction",
    "allkeys-lru",
    "allkeys-lfu",
    "allkeys-random",
    "volatile-lru",
    "volatile-lfu",
    "volatile-random",
    "volatile-ttl",
});

}  // namespace cistern::cache

#endif  // CISTERN_CACHE_NEAR_POLICY_NAMES_H_
