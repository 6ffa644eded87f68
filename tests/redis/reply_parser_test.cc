#include "redis/protocol/reply_parser.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/errors.h"

namespace cistern::redis {
namespace {

using namespace std::string_literals;  // NOLINT(google-build-using-namespace)
using testing::ElementsAre;

std::string ToResp(const Reply& reply) {
  switch (reply.type) {
    case Reply::Type::kNil:
      return "$-1\r\n";
    case Reply::Type::kInteger:
      return ":" + std::to_string(reply.integer) + "\r\n";
    case Reply::Type::kBulk:
      return "$" + std::to_string(reply.text.size()) + "\r\n" + reply.text + "\r\n";
    case Reply::Type::kStatus:
      return "+" + reply.text + "\r\n";
    case Reply::Type::kError:
      return "-" + reply.text + "\r\n";
    case Reply::Type::kArray:
      break;
  }
  std::string resp = "*" + std::to_string(reply.items.size()) + "\r\n";
  for (const Reply& item : reply.items) resp += ToResp(item);
  return resp;
}

// Keeps each reply as RESP, or the reason for which it was skipped.
struct Recorder final : ReplyParser::Sink {
  absl::Status MakeRoom(std::uint64_t bytes, std::uint64_t elements) override {
    size += bytes + elements;
    return size <= limit ? absl::OkStatus() : MakeError(Reason::kOverloaded, "over the limit");
  }
  void OnReply(const absl::Status& skipped, Reply& reply) override {
    replies.push_back(skipped.ok() ? ToResp(reply) : std::string(Name(ReasonOf(skipped))));
    size = 0;
  }

  std::uint64_t limit = 0;
  std::uint64_t size = 0;
  std::vector<std::string> replies;
};

std::vector<std::string> ParseInPieces(const std::string& input, std::size_t piece,
                                       std::uint64_t limit = 1000) {
  ReplyParser parser;
  Recorder recorder;
  recorder.limit = limit;
  for (std::size_t at = 0; at < input.size(); at += piece) {
    if (!parser.Feed(std::string_view(input).substr(at, piece), recorder).ok()) return {"not RESP"};
  }
  return recorder.replies;
}

std::string Nested(int depth) {
  std::string resp = ":1\r\n";
  for (int i = 0; i < depth; ++i) resp = "*2\r\n" + std::move(resp) + "+x\r\n";
  return resp;
}

std::string RandomResp(std::mt19937& random, int depth) {
  const std::vector<std::string> leaves = {
      "$-1\r\n",    ":-9223372036854775808\r\n", "+OK\r\n", "+\r\n", "-ERR no\r\n",
      "$0\r\n\r\n", "$6\r\n\r\n*\0$\n\r\n"s};
  if (depth == 0 || random() % 3 != 0) return leaves[random() % leaves.size()];
  const unsigned length = random() % 4;
  std::string resp = "*" + std::to_string(length) + "\r\n";
  for (unsigned i = 0; i < length; ++i) resp += RandomResp(random, depth - 1);
  return resp;
}

TEST(ReplyParserTest, ReadsAnyRepliesHoweverTheyAreCut) {
  std::mt19937 random(1);
  for (int round = 0; round < 500; ++round) {
    std::vector<std::string> replies(1 + random() % 5);
    std::string input;
    for (std::string& reply : replies) input += reply = RandomResp(random, 5);
    ASSERT_EQ(ParseInPieces(input, 1 + random() % 20), replies);
  }
}

TEST(ReplyParserTest, SkipsOnlyTheReplyThatIsTooLargeOrTooDeep) {
  const std::string half = "$600\r\n" + std::string(600, 'x') + "\r\n";
  const std::string input = half + "*2\r\n" + half + half + Nested(8) + Nested(9) + Nested(32) +
                            Nested(33) + Nested(200) + "+OK\r\n";
  for (const std::size_t piece : {1, 7, 100'000}) {
    EXPECT_THAT(ParseInPieces(input, piece),
                ElementsAre(half, "OVERLOADED", Nested(8), Nested(9), Nested(32), "TOO_LARGE",
                            "TOO_LARGE", "+OK\r\n"));
  }
}

TEST(ReplyParserTest, ReadsAnyRepliesDeepInsideArrays) {
  std::mt19937 random(2);
  for (int round = 0; round < 200; ++round) {
    std::string resp = RandomResp(random, 3);
    for (unsigned depth = 6 + random() % 20; depth > 0; --depth) {
      resp = absl::StrCat("*3\r\n", RandomResp(random, 3), resp, RandomResp(random, 3));
    }
    ASSERT_THAT(ParseInPieces(resp + "+OK\r\n", 1 + random() % 200, 100'000),
                ElementsAre(resp, "+OK\r\n"));
  }
}

TEST(ReplyParserTest, ReadsALargeValueHoweverItIsCut) {
  std::string value;
  while (value.size() < 70'000) value += std::to_string(value.size()) + "\r\n";
  const std::string large = ToResp({.type = Reply::Type::kBulk, .text = value});
  const std::string nested = "*1\r\n" + large;
  const std::string input = ":1\r\n" + large + large + nested + "+OK\r\n";
  for (const std::size_t piece : {1, 6, 12, 4096, 1'000'000}) {
    EXPECT_THAT(ParseInPieces(input, piece, 100'000),
                ElementsAre(":1\r\n", large, large, nested, "+OK\r\n"))
        << piece;
  }
}

TEST(ReplyParserTest, ReadsALongArrayWithLargeValuesAmongOthers) {
  std::mt19937 random(3);
  const std::string large = ToResp({.type = Reply::Type::kBulk, .text = std::string(70'000, '*')});
  std::string resp = "*5000\r\n";
  for (int i = 1; i <= 5000; ++i) resp += i % 2000 == 0 ? large : RandomResp(random, 3);
  for (const std::size_t piece : {3, 4096, 1'000'000}) {
    EXPECT_THAT(ParseInPieces(resp + "+OK\r\n", piece, 1'000'000), ElementsAre(resp, "+OK\r\n"));
  }
  EXPECT_THAT(ParseInPieces("*2\r\n" + large + ":1x\r\n", 4096, 1'000'000),
              ElementsAre("not RESP"));
}

TEST(ReplyParserTest, AnAnnouncedLengthTakesNoMemory) {
  EXPECT_THAT(ParseInPieces("*2000000000\r\n:1\r\n", 100), testing::IsEmpty());
  EXPECT_THAT(ParseInPieces("$99999999999\r\nxx", 100), testing::IsEmpty());
  EXPECT_THAT(ParseInPieces("$99999999999\r\nxx", 100, UINT64_MAX), testing::IsEmpty());
}

TEST(ReplyParserTest, RefusesWhatIsNotResp2) {
  for (const std::string input : {"HTTP/1.1 400\r\n", "%1\r\n", "$-2\r\n", "$x\r\n", "*1\n",
                                  ":1x\r\n", "+OK\n", "$9999999999999999999999999\r\n"}) {
    EXPECT_THAT(ParseInPieces(input, 3), ElementsAre("not RESP")) << input;
  }
}

}  // namespace
}  // namespace cistern::redis
