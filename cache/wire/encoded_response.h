#ifndef CISTERN_CACHE_WIRE_ENCODED_RESPONSE_H_
#define CISTERN_CACHE_WIRE_ENCODED_RESPONSE_H_

#include <google/protobuf/message_lite.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "cache/value.h"
#include "cistern/v1/cache.pb.h"

namespace cistern::cache {

// A response, written straight in protobuf's wire form. So a value that was read needs no message
// objects, and a large one is never copied. For one thread at a time.
class EncodedResponse {
 public:
  // The type of the response.
  enum class Of : std::uint8_t { kGet, kGetMany, kBatch };

  // Says that about so many bytes will be added.
  void Expect(std::size_t bytes);

  // Adds the GetResponse for `value`, as the next result or as the whole.
  void AddValue(Of type, Value&& value);
  // Adds the next result of a BatchResponse, which has `content` as its field of that number.
  void AddResult(int field, const google::protobuf::MessageLite& content);
  // Adds the fields of a message of the response's own type.
  void Merge(const google::protobuf::MessageLite& message);
  void Merge(std::string_view serialized) { tail_ += serialized; }

  std::size_t size() const { return pieces_size_ + tail_.size(); }

  // Each of these leaves the response empty.
  std::vector<std::string> TakePieces();
  v1::BatchResponse TakeBatchResponse();

 private:
  // Returns the new bytes, to be filled.
  std::uint8_t* Extend(std::size_t bytes);
  void CloseTail();

  std::vector<std::string> pieces_;
  std::size_t pieces_size_ = 0;
  std::string tail_;  // What follows the pieces.
};

}  // namespace cistern::cache

#endif  // CISTERN_CACHE_WIRE_ENCODED_RESPONSE_H_
