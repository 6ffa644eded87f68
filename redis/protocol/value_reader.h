#ifndef CISTERN_REDIS_PROTOCOL_VALUE_READER_H_
#define CISTERN_REDIS_PROTOCOL_VALUE_READER_H_

#include <cstddef>
#include <memory>
#include <string_view>

#include "redis/protocol/reply.h"

struct redisReader;

namespace cistern::redis {

// hiredis's reader, building a Reply. It buffers each value whole. Not thread-safe.
class ValueReader {
 public:
  // The most arrays that hiredis 0.14 reads inside one another.
  static constexpr std::size_t kMaxDepth = 8;
  // A larger value would be held twice, and hiredis would keep its buffer on an idle connection.
  static constexpr std::size_t kLargestValue = std::size_t{64} << 10;

  ValueReader();

  void Feed(std::string_view bytes);
  // What has been fed and not read. Valid until the next call.
  std::string_view unread() const;
  // False unless the unread bytes are exactly one RESP2 value; the reader is then of no more use.
  bool ReadInto(Reply& reply);

 private:
  std::unique_ptr<redisReader, void (*)(redisReader*)> reader_;
};

}  // namespace cistern::redis

#endif  // CISTERN_REDIS_PROTOCOL_VALUE_READER_H_
