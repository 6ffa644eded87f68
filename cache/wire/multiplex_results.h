#ifndef CISTERN_CACHE_WIRE_MULTIPLEX_RESULTS_H_
#define CISTERN_CACHE_WIRE_MULTIPLEX_RESULTS_H_

#include <google/protobuf/message_lite.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "cache/value.h"
#include "cache/wire/encoded_response.h"
#include "cistern/v1/cache.pb.h"

namespace cistern::cache {

// Results with their indexes, written as serialized MultiplexResponses. Several of those, end to
// end, are one response with the results of all. For one thread at a time.
class MultiplexResults {
 public:
  struct Part {
    std::vector<std::string> pieces;
    std::size_t size = 0;
  };

  // How large a response should grow, unless one result is larger. A gRPC client takes four times
  // as much by default.
  static std::size_t UsualSize(std::size_t max_message_size);

  explicit MultiplexResults(std::size_t max_message_size) : max_message_size_(max_message_size) {}

  // Says that about so many bytes will be added.
  void Expect(std::size_t bytes) { open_.Expect(bytes); }

  // These two add nothing, and return false, if the result is too large for any response.
  [[nodiscard]] bool AddValue(std::uint64_t index, Value&& value);
  [[nodiscard]] bool AddResult(std::uint64_t index, int field,
                               const google::protobuf::MessageLite& content);
  // After a thousand errors, further ones have no message.
  void AddError(std::uint64_t index, const absl::Status& error) { AddErrors(index, 1, error); }
  // The same for `count` operations in a row.
  void AddErrors(std::uint64_t first_index, std::size_t count, const absl::Status& error);

  bool empty() const { return parts_.empty() && indexes_.indexes().empty(); }
  // Leaves it empty.
  std::vector<Part> TakeParts();

 private:
  bool MakeRoom(std::uint64_t index, std::size_t content_bytes);
  void ClosePart();

  std::size_t max_message_size_;
  std::vector<Part> parts_;
  EncodedResponse open_;
  v1::MultiplexResponse indexes_;  // Of the results in `open_`.
  int errors_ = 0;
};

}  // namespace cistern::cache

#endif  // CISTERN_CACHE_WIRE_MULTIPLEX_RESULTS_H_
