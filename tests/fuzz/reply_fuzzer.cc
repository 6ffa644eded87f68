#include <algorithm>
#include <cstddef>

#include "redis/protocol/reply_parser.h"
#include "tests/fuzz/fuzz.h"

namespace {

// How many replies `input` holds before its end or its first fault, when fed in such pieces.
int CountReplies(std::string_view input, std::size_t piece) {
  struct Counter final : cistern::redis::ReplyParser::Sink {
    absl::Status MakeRoom(std::uint64_t, std::uint64_t) override { return absl::OkStatus(); }
    void OnReply(const absl::Status&, cistern::redis::Reply&) override { ++replies; }
    int replies = 0;
  } counter;
  cistern::redis::ReplyParser parser;
  while (!input.empty() && parser.Feed(input.substr(0, piece), counter).ok()) {
    input.remove_prefix(std::min(piece, input.size()));
  }
  return counter.replies;
}

}  // namespace

void cistern::test::Fuzz(std::string_view input) {
  Require(CountReplies(input, 1) == CountReplies(input, input.size()), "cuts change nothing");
}
