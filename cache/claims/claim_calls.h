#ifndef CISTERN_CACHE_CLAIMS_CLAIM_CALLS_H_
#define CISTERN_CACHE_CLAIMS_CLAIM_CALLS_H_

#include <memory>

#include "base/call_context.h"
#include "cache/cache.h"
#include "cistern/v1/cache.pb.h"

namespace cistern::cache {

// Each checks access, validates, and counts its outcome. The messages must live until Done runs.

// Waits, for as long as `call` does, while another caller holds the claim.
void GetOrClaim(GrantPtr grant, std::shared_ptr<CallContext> call,
                const v1::GetOrClaimRequest& request, v1::GetOrClaimResponse& response, Done done);
void Fill(GrantPtr grant, std::shared_ptr<CallContext> call, const v1::FillRequest& request,
          v1::FillResponse& response, Done done);

}  // namespace cistern::cache

#endif  // CISTERN_CACHE_CLAIMS_CLAIM_CALLS_H_
