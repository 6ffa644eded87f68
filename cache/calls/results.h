#ifndef CISTERN_CACHE_CALLS_RESULTS_H_
#define CISTERN_CACHE_CALLS_RESULTS_H_

#include <cstddef>
#include <cstdint>

#include "absl/status/status.h"
#include "cache/cache.h"
#include "cistern/v1/cache.pb.h"

namespace cistern::cache {

// Errors as results, and what keeps a response within limits.max_message_size. An allowance counts
// only the bytes of Redis's replies, and so stops short of that.

// On the wire, the most that a typed result adds to its value, and that an error takes without its
// message.
inline constexpr std::size_t kBareResultBytes = 32;

// How many results a response of `limit` bytes can always hold.
std::size_t MostResults(std::size_t limit);

// Whether `count` typed results, none an error, may pass the limit with so much allowance left.
inline bool MayOverflow(std::int64_t allowance, std::size_t count) {
  return allowance < static_cast<std::int64_t>(count * kBareResultBytes);
}

void SetError(const absl::Status& status, v1::Result& result);

// TOO_LARGE for an operation that ran.
absl::Status ReplyTooLarge(const Grant& grant);

// Whether the response inside `result` has at most `limit` bytes.
bool FitsAlone(const v1::Result& result, std::size_t limit);

// Makes `response` fit in the grant's limit. From the back, and no further than it must, it gives
// up large values of Get, then the messages of errors, then any reply. A result that loses its
// reply is ReplyTooLarge(). REQUIRES: it has no more than MostResults().
void Fit(const Grant& grant, v1::BatchResponse& response);

// Gives `response` the result `error` `count` times, or as often as fits in `limit` bytes. If the
// messages would not all fit, only the first has one.
void FailWhole(std::size_t count, const absl::Status& error, std::size_t limit,
               v1::BatchResponse& response);

}  // namespace cistern::cache

#endif  // CISTERN_CACHE_CALLS_RESULTS_H_
