#ifndef CISTERN_CACHE_OPERATIONS_TYPED_H_
#define CISTERN_CACHE_OPERATIONS_TYPED_H_

#include <span>

#include "absl/status/status.h"
#include "cache/cache.h"
#include "cistern/v1/cache.pb.h"
#include "redis/protocol/command_batch.h"

namespace cistern::cache {

// The operations other than Execute, as Redis commands.

// Checks `operation` and adds its one or two commands to `batch`, or fails and adds none.
absl::Status EncodeTyped(const Grant& grant, const v1::Operation& operation,
                         redis::CommandBatch& batch);

// Fills `result` from the replies to those commands, none of which is an error, and takes their
// text.
absl::Status DecodeTyped(const Grant& grant, const v1::Operation& operation,
                         std::span<redis::Reply* const> replies, v1::Result& result);

// Moves a bulk or nil reply into a response that has `found` and `value`. False for any other
// reply.
template <typename Response>
bool TakeValue(redis::Reply& reply, Response& response) {
  if (!reply.is_bulk()) return reply.is_nil();
  response.set_found(true);
  response.set_value(std::move(reply.text));
  return true;
}

}  // namespace cistern::cache

#endif  // CISTERN_CACHE_OPERATIONS_TYPED_H_
