#ifndef CISTERN_REDIS_PROTOCOL_PIECEWISE_READER_H_
#define CISTERN_REDIS_PROTOCOL_PIECEWISE_READER_H_

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "redis/protocol/reply.h"
#include "redis/protocol/reply_guard.h"
#include "redis/protocol/value_reader.h"

namespace cistern::redis {

// Builds one reply that is too large or too deep for a ValueReader, as its bytes arrive. So the
// reply is held only once, and no call takes longer than its own bytes do. It opens the arrays
// itself, copies large strings straight into place, and leaves the other values to a ValueReader.
// Not thread-safe.
class PiecewiseReader {
 public:
  // `reply` is empty, and stays in place until it is whole.
  explicit PiecewiseReader(Reply& reply) : root_(reply) {}

  // REQUIRES: a ReplyGuard has found that `bytes` are the reply's next.
  void Feed(std::string_view bytes);
  bool malformed() const { return malformed_; }

 private:
  struct OpenArray {
    Reply* array;
    std::size_t length;
  };

  // Each returns how many of `bytes` it took.
  std::size_t FeedArrayHeader(std::string_view bytes);
  std::size_t FeedScalar(std::string_view bytes);
  void AppendToLargeString(std::string_view bytes);
  void EndValue();

  Reply& root_;
  std::vector<OpenArray> open_;
  Reply* value_ = nullptr;  // Being read; null between values.
  std::string array_header_;
  ReplyGuard scalar_;
  ValueReader reader_;
  bool malformed_ = false;
};

}  // namespace cistern::redis

#endif  // CISTERN_REDIS_PROTOCOL_PIECEWISE_READER_H_
