#ifndef CISTERN_TESTS_FUZZ_PARSE_REPLIES_H_
#define CISTERN_TESTS_FUZZ_PARSE_REPLIES_H_

#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "redis/protocol/reply_parser.h"

namespace cistern::test {

// The replies in `input`, as far as it is RESP.
inline std::vector<redis::Reply> ParseReplies(std::string_view input) {
  struct Collector final : redis::ReplyParser::Sink {
    absl::Status MakeRoom(std::uint64_t bytes, std::uint64_t elements) override {
      return bytes < 1 << 16 && elements < 1 << 12 ? absl::OkStatus() : absl::CancelledError();
    }
    void OnReply(const absl::Status& skipped, redis::Reply& reply) override {
      if (skipped.ok()) replies.push_back(std::move(reply));
    }
    std::vector<redis::Reply> replies;
  } collector;
  redis::ReplyParser().Feed(input, collector).IgnoreError();
  return std::move(collector.replies);
}

}  // namespace cistern::test

#endif  // CISTERN_TESTS_FUZZ_PARSE_REPLIES_H_
