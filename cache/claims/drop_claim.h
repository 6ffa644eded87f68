#ifndef CISTERN_CACHE_CLAIMS_DROP_CLAIM_H_
#define CISTERN_CACHE_CLAIMS_DROP_CLAIM_H_

#include <string_view>

#include "absl/status/status.h"
#include "redis/protocol/command_batch.h"

namespace cistern::cache {

// Adds the command that ends any claim on `key`. It must come before the key's deletion, so that a
// loader that began earlier cannot put an old value back. REQUIRES: no transaction is open.
void AddClaimDrop(std::string_view key, redis::CommandBatch& batch);

// The outcome of a deletion that itself succeeded, given the command that dropped its claim.
absl::Status OutcomeOfClaimDrop(const redis::Command& drop);

}  // namespace cistern::cache

#endif  // CISTERN_CACHE_CLAIMS_DROP_CLAIM_H_
