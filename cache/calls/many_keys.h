#ifndef CISTERN_CACHE_CALLS_MANY_KEYS_H_
#define CISTERN_CACHE_CALLS_MANY_KEYS_H_

#include "cache/jobs/job.h"
#include "cache/wire/encoded_response.h"
#include "cistern/v1/cache.pb.h"

namespace cistern::cache {

// Each fails whole if a node fails. The job and the messages must live until Done runs.

void GetMany(Job& job, const v1::GetManyRequest& request, EncodedResponse& response, Done done);

void DeleteMany(Job& job, const v1::DeleteManyRequest& request, v1::DeleteManyResponse& response,
                Done done);

}  // namespace cistern::cache

#endif  // CISTERN_CACHE_CALLS_MANY_KEYS_H_
