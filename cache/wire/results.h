#ifndef CISTERN_CACHE_WIRE_RESULTS_H_
#define CISTERN_CACHE_WIRE_RESULTS_H_

#include <cstddef>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "cistern/v1/cache.pb.h"

namespace cistern::cache {

// Errors as results, and what keeps a response within limits.max_message_size. An allowance counts
// only the bytes of Redis's replies, and so stops short of that.

// On the wire, the most that a typed result adds to its value, and that an error takes without its
// message.
inline constexpr std::size_t kBareResultBytes = 32;

// How many results a response of `limit` bytes can always hold.
std::size_t MostResults(std::size_t limit);

void SetError(const absl::Status& status, v1::Result& result);
// Leaves an error of at most kBareResultBytes.
void StripError(v1::Result& result);

// Makes `response` fit in `limit` bytes. From the back, and no further than it must, it gives
// up large values of Get, then the messages of errors, then any reply. A result that loses its
// reply gets the error that `lose` gives for its index. REQUIRES: it has no more than
// MostResults().
void Fit(v1::BatchResponse& response, std::size_t limit,
         absl::FunctionRef<absl::Status(std::size_t)> lose);

// A serialized response with the result `error` `count` times, or as often as fits in `limit`
// bytes. If the messages would not all fit, only the first has one.
std::string FailWhole(std::size_t count, const absl::Status& error, std::size_t limit);

}  // namespace cistern::cache

#endif  // CISTERN_CACHE_WIRE_RESULTS_H_
