#ifndef CISTERN_REDIS_PROTOCOL_REPLY_PARSER_H_
#define CISTERN_REDIS_PROTOCOL_REPLY_PARSER_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>

#include "absl/status/status.h"
#include "redis/protocol/reply.h"
#include "redis/protocol/reply_guard.h"

struct redisReader;

namespace cistern::redis {

// Turns bytes into replies with hiredis's reader, skipping those that may not be kept.
class ReplyParser {
 public:
  class Sink {
   public:
    virtual ~Sink() = default;

    // Asks whether the reply under way may grow by so much.
    virtual absl::Status MakeRoom(std::uint64_t bytes, std::uint64_t elements) = 0;
    // A whole reply or, if `skipped` is not OK, why there is none: the refusal of room, or
    // TOO_LARGE for its depth.
    virtual void OnReply(const absl::Status& skipped, Reply& reply) = 0;
  };

  ReplyParser();

  // An error means that the peer does not speak RESP2; the parser is then of no more use.
  absl::Status Feed(std::string_view input, Sink& sink);

 private:
  void Keep(std::string_view bytes, Sink& sink);
  bool InLargeValue() const;
  void KeepLargeValue(std::string_view bytes);
  absl::Status Finish(Sink& sink);
  // These three are false if the bytes are malformed.
  bool ReadInto(Reply& reply);  // All that the reader has been fed.
  bool ReadDeepReply();
  bool ReadItems(std::string_view bytes, Reply& array);
  void ResetReader();

  ReplyGuard guard_;
  ReplyGuard::Measure allowed_;
  absl::Status skipped_;
  Reply reply_;
  std::unique_ptr<redisReader, void (*)(redisReader*)> reader_;
};

}  // namespace cistern::redis

#endif  // CISTERN_REDIS_PROTOCOL_REPLY_PARSER_H_
