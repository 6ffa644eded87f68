#ifndef CISTERN_REDIS_PROTOCOL_REPLY_PARSER_H_
#define CISTERN_REDIS_PROTOCOL_REPLY_PARSER_H_

#include <cstdint>
#include <optional>
#include <string_view>

#include "absl/status/status.h"
#include "redis/protocol/piecewise_reader.h"
#include "redis/protocol/reply.h"
#include "redis/protocol/reply_guard.h"
#include "redis/protocol/value_reader.h"

namespace cistern::redis {

// Turns bytes into replies, skipping those that may not be kept. It holds nothing of a reply once
// that has ended or been refused. Not thread-safe, and not to be moved.
class ReplyParser {
 public:
  class Sink {
   public:
    virtual ~Sink() = default;

    // Asks whether the reply under way may grow by so much, before any of that is stored.
    virtual absl::Status MakeRoom(std::uint64_t bytes, std::uint64_t elements) = 0;
    // A whole reply or, if `skipped` is not OK, why there is none: MakeRoom's refusal, or TOO_LARGE
    // for its depth.
    virtual void OnReply(const absl::Status& skipped, Reply& reply) = 0;
  };

  ReplyParser() = default;
  ReplyParser(const ReplyParser&) = delete;
  ReplyParser& operator=(const ReplyParser&) = delete;

  // An error means that the peer does not speak RESP2; the parser is then of no more use.
  absl::Status Feed(std::string_view input, Sink& sink);
  // Frees what it has of the reply under way, and skips the rest for `cause`.
  void Skip(absl::Status cause);

  // What is known of the reply under way.
  const ReplyGuard::Measure& measure() const { return guard_.measure(); }

 private:
  void Keep(std::string_view bytes, Sink& sink);
  absl::Status Finish(Sink& sink);

  ReplyGuard guard_;
  ReplyGuard::Measure allowed_;
  absl::Status skipped_;
  Reply reply_;
  ValueReader reader_;
  std::optional<PiecewiseReader> piecewise_;  // Takes over once the reply proves large or deep.
};

}  // namespace cistern::redis

#endif  // CISTERN_REDIS_PROTOCOL_REPLY_PARSER_H_
