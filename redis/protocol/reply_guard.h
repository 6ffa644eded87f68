#ifndef CISTERN_REDIS_PROTOCOL_REPLY_GUARD_H_
#define CISTERN_REDIS_PROTOCOL_REPLY_GUARD_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace cistern::redis {

// Finds where a RESP2 reply ends, and measures it, in constant memory. hiredis's reader would
// buffer a reply of any size, and fails for good on a deep one; this lets such a reply be skipped.
class ReplyGuard {
 public:
  // What is known of the reply so far. Announced bytes and elements count before they arrive.
  struct Measure {
    std::uint64_t bytes = 0;
    std::uint64_t elements = 0;  // Inside arrays.
    std::size_t depth = 0;       // Arrays inside one another; at most kMaxDepth + 1.
    bool is_bulk = false;        // The reply is one bulk string.
    bool is_error = false;       // The reply is one error.
    bool complete = false;
  };

  // Each array is two Protobuf messages, and callers' parsers stop at a hundred inside one another.
  static constexpr std::size_t kMaxDepth = 32;

  // Returns how many bytes of `input` belong to the reply, or an error if they are not RESP2.
  // REQUIRES: !measure().complete.
  absl::StatusOr<std::size_t> Scan(std::string_view input);

  const Measure& measure() const { return measure_; }
  // What is still to come of the bulk string under way, with its CRLF.
  std::uint64_t bulk_left() const { return bulk_left_; }
  // Starts on the next reply.
  void Reset();

 private:
  absl::Status OnLine(char type, std::string_view line);
  void OpenArray(std::uint64_t length);
  void EndValue();

  Measure measure_;
  char type_ = 0;                    // Of the line being read; 0 between lines.
  std::string length_;               // The part of a length line that came in earlier input.
  std::uint64_t bulk_left_ = 0;      // With its CRLF.
  std::vector<std::uint64_t> open_;  // Values still due in each open array.
};

}  // namespace cistern::redis

#endif  // CISTERN_REDIS_PROTOCOL_REPLY_GUARD_H_
