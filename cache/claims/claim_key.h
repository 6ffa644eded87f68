#ifndef CISTERN_CACHE_CLAIMS_CLAIM_KEY_H_
#define CISTERN_CACHE_CLAIMS_CLAIM_KEY_H_

#include <string>
#include <string_view>

namespace cistern::cache {

// The key that holds the claim on `key`: "cistern:claim:{TAG}KEY", in the same cluster slot.
std::string ClaimKeyOf(std::string_view key);

bool IsClaimKey(std::string_view key);

}  // namespace cistern::cache

#endif  // CISTERN_CACHE_CLAIMS_CLAIM_KEY_H_
