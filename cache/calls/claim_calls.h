#ifndef CISTERN_CACHE_CALLS_CLAIM_CALLS_H_
#define CISTERN_CACHE_CALLS_CLAIM_CALLS_H_

#include "cache/jobs/job.h"
#include "cistern/v1/cache.pb.h"

namespace cistern::cache {

// The job and the messages must live until Done runs.

// Waits, for as long as the job's call does, while another caller holds the claim.
void GetOrClaim(Job& job, const v1::GetOrClaimRequest& request, v1::GetOrClaimResponse& response,
                Done done);

void Fill(Job& job, const v1::FillRequest& request, v1::FillResponse& response, Done done);

}  // namespace cistern::cache

#endif  // CISTERN_CACHE_CALLS_CLAIM_CALLS_H_
