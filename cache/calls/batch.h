#ifndef CISTERN_CACHE_CALLS_BATCH_H_
#define CISTERN_CACHE_CALLS_BATCH_H_

#include <memory>
#include <span>

#include "base/call_context.h"
#include "cache/jobs/job.h"
#include "cache/operations/operation.h"
#include "cache/wire/encoded_response.h"
#include "cache/wire/skimmed_batch.h"

namespace cistern::cache {

// Every call in this folder checks access and validates. It is given an admitted job. The job, the
// request and the response stay with the caller, who keeps them alive and untouched until Done
// runs.

// A unary call: a batch of one, which alone may block. Its response is that of the operation's own
// RPC. Done gets the operation's failure, if any.
void RunOperation(Job& job, const Operation& operation, EncodedResponse& response, Done done);

// Done gets what kept an atomic batch from running, if anything.
void RunBatch(Job& job, const SkimmedBatch& request, EncodedResponse& response, Done done);

struct StreamMessage {
  Job* job;
  const SkimmedBatch* request;
  EncodedResponse* response;
};

// Runs the waiting messages of a stream, all with one grant, in order and in one round trip.
// `round` cancels them all, and is charged for their replies. A message that fails whole has that
// error in each result, so Done always gets OK. To keep the order of a key's operations, a stream
// starts its next round only when this one is done. REQUIRES: there is a message.
void RunRound(std::shared_ptr<CallContext> round, std::span<const StreamMessage> messages,
              Done done);

// Tells the observer of each operation of a message whose stream ended before its round began.
void ObserveAbandoned(Job& job, const SkimmedBatch& request, const absl::Status& why);

}  // namespace cistern::cache

#endif  // CISTERN_CACHE_CALLS_BATCH_H_
