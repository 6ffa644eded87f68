#ifndef CISTERN_CACHE_CALLS_BATCH_H_
#define CISTERN_CACHE_CALLS_BATCH_H_

#include <memory>
#include <span>

#include "base/call_context.h"
#include "cache/cache.h"
#include "cache/wire/encoded_response.h"
#include "cache/wire/skimmed_batch.h"
#include "cistern/v1/cache.pb.h"

namespace cistern::cache {

// Every call in this folder checks access, validates, and counts its outcome. Its request and
// response stay with the caller, who keeps them alive and untouched until Done runs.

// A unary call: a batch of one, which alone may block. Its response is that of the operation's own
// RPC. Done gets the operation's failure, if any.
void RunOperation(GrantPtr grant, std::shared_ptr<CallContext> call, const v1::Operation& operation,
                  EncodedResponse& response, Done done);

// Done gets a failure of the batch as a whole: too many operations, or anything that keeps an
// atomic one from running.
void RunBatch(GrantPtr grant, std::shared_ptr<CallContext> call, const SkimmedBatch& request,
              EncodedResponse& response, Done done);

struct StreamMessage {
  const SkimmedBatch* request;
  EncodedResponse* response;
};

// Runs the waiting messages of a stream, all for one cache, in order and in one round trip. A
// message that fails whole has that error in each result, so Done always gets OK. To keep the order
// of a key's operations, a stream starts its next round only when this one is done.
void RunRound(GrantPtr grant, std::shared_ptr<CallContext> call,
              std::span<const StreamMessage> messages, Done done);

// Counts the operations of a message whose caller left before its round began.
void CountAbandoned(const Grant& grant, const SkimmedBatch& request, Departure departure);

}  // namespace cistern::cache

#endif  // CISTERN_CACHE_CALLS_BATCH_H_
