#ifndef CISTERN_TESTS_SUPPORT_REPLY_BUILDER_H_
#define CISTERN_TESTS_SUPPORT_REPLY_BUILDER_H_

// Makes replies for the code that reads them.

#include <array>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <random>
#include <string>
#include <utility>

#include "redis/protocol/reply.h"
#include "tests/support/redis_client.h"

namespace cistern::test {

// A reply written in place: Literal{0, 5460, {"10.0.0.1", 6379}}. Braces always make an array.
struct Literal : redis::Reply {
  // NOLINTBEGIN(google-explicit-constructor)
  Literal(std::nullptr_t) {}
  Literal(int number) : Reply{.type = Type::kInteger, .integer = number} {}
  Literal(const char* bulk) : Reply{.type = Type::kBulk, .text = bulk} {}
  Literal(Reply reply) : Reply(std::move(reply)) {}
  Literal(std::initializer_list<Literal> list) : Reply{.type = Type::kArray} {
    items.assign(list.begin(), list.end());
  }
  // NOLINTEND(google-explicit-constructor)
};

inline redis::Reply EmptyArray() { return {.type = redis::Reply::Type::kArray}; }
inline redis::Reply ErrorReply(std::string text) {
  return {.type = redis::Reply::Type::kError, .text = std::move(text)};
}

inline redis::Reply ToReply(const RedisReply& real) {
  using enum redis::Reply::Type;
  constexpr std::array kTypeOfKind = {kNil, kInteger, kBulk, kError, kArray};
  redis::Reply reply{kTypeOfKind.at(static_cast<std::size_t>(real.kind)), real.integer, real.text};
  for (const RedisReply& item : real.items) reply.items.push_back(ToReply(item));
  return reply;
}

// Spoils one part of `reply`, at any depth.
inline void Spoil(redis::Reply& reply, std::mt19937& random) {
  if (!reply.items.empty() && random() % 5 != 0) {
    return Spoil(reply.items[random() % reply.items.size()], random);
  }
  using Limits = std::numeric_limits<std::int64_t>;
  constexpr std::array<std::int64_t, 10> kNumbers = {
      0, 1, -1, -3, 16383, 16384, 65536, 1 << 20, Limits::max(), Limits::min()};
  constexpr std::array kTexts = {"", "?", "-1", "a b", "\r\n", "|", "keyword", "keynum"};
  switch (random() % 5) {
    case 0:
      reply = {.type = redis::Reply::Type::kInteger,
               .integer = kNumbers[random() % kNumbers.size()]};
      break;
    case 1:
      reply = Literal(kTexts[random() % kTexts.size()]);
      break;
    case 2:
      reply.items.resize(random() % (reply.items.size() + 2));
      break;
    case 3:
      reply = Literal{reply, reply};
      break;
    default:
      reply = {};
  }
}

}  // namespace cistern::test

#endif  // CISTERN_TESTS_SUPPORT_REPLY_BUILDER_H_
