#ifndef CISTERN_CACHE_CALLS_BATCH_WRITER_H_
#define CISTERN_CACHE_CALLS_BATCH_WRITER_H_

#include "absl/status/status.h"
#include "cache/calls/batch_plan.h"
#include "cache/jobs/observer.h"
#include "cache/wire/encoded_response.h"

namespace cistern::cache {

// Each writes the response to one section of a plan that has run, within limits.max_message_size,
// and tells the observer what came of it.

// The response of the operation's own RPC. Returns the operation's failure, if any.
absl::Status WriteUnaryResponse(BatchPlan& plan, BatchPlan::Section& section, Observer& observer,
                                EncodedResponse& response);

// A BatchResponse. If the section has failed whole, it writes nothing, and returns why.
absl::Status WriteBatchResponse(BatchPlan& plan, BatchPlan::Section& section, Observer& observer,
                                EncodedResponse& response);

}  // namespace cistern::cache

#endif  // CISTERN_CACHE_CALLS_BATCH_WRITER_H_
