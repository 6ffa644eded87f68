#ifndef CISTERN_CACHE_OPERATIONS_TYPED_H_
#define CISTERN_CACHE_OPERATIONS_TYPED_H_

#include <span>
#include <string_view>

#include "absl/status/status.h"
#include "cache/cache.h"
#include "cistern/v1/cache.pb.h"
#include "redis/protocol/command_batch.h"

namespace cistern::cache {

// The operations other than Execute, as Redis commands.

// Checks `operation` and adds its one or two commands to `batch`, or fails and adds none.
// `get_key` stands in for the key of a Get.
absl::Status EncodeTyped(const Grant& grant, const v1::Operation& operation,
                         std::string_view get_key, redis::CommandBatch& batch);

// Whether the reply to the operation's last command makes that to its first needless.
bool IsSettledBy(const v1::Operation& operation, const redis::Reply& last);

// Fills `result` from the replies to those commands, none of which is an error, and takes their
// text. Not for a Get, whose reply goes to TakeValue(). `start` is no later than they were sent.
absl::Status DecodeTyped(const Grant& grant, const v1::Operation& operation,
                         std::span<redis::Reply* const> replies, TimePoint start,
                         v1::Result& result);

}  // namespace cistern::cache

#endif  // CISTERN_CACHE_OPERATIONS_TYPED_H_
