#ifndef CISTERN_CACHE_VALUE_H_
#define CISTERN_CACHE_VALUE_H_

#include <optional>
#include <string>
#include <utility>

#include "redis/protocol/reply.h"

namespace cistern::cache {

// What a read of one key gives: nothing if there is no such key.
using Value = std::optional<std::string>;

// Moves a bulk or nil reply into `value`, which is empty. False for any other reply.
inline bool TakeValue(redis::Reply& reply, Value& value) {
  if (reply.is_bulk()) value = std::move(reply.text);
  return reply.is_bulk() || reply.is_nil();
}

}  // namespace cistern::cache

#endif  // CISTERN_CACHE_VALUE_H_
