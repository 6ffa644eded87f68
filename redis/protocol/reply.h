#ifndef CISTERN_REDIS_PROTOCOL_REPLY_H_
#define CISTERN_REDIS_PROTOCOL_REPLY_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace cistern::redis {

// One RESP2 reply. An error from Redis is a reply like any other.
struct Reply {
  enum class Type : std::uint8_t { kNil, kInteger, kBulk, kStatus, kError, kArray };

  Type type = Type::kNil;
  std::int64_t integer = 0;
  std::string text;  // Of a bulk, a status or an error.
  std::vector<Reply> items;

  bool is_nil() const { return type == Type::kNil; }
  bool is_integer() const { return type == Type::kInteger; }
  bool is_bulk() const { return type == Type::kBulk; }
  bool is_error() const { return type == Type::kError; }
  bool is_array() const { return type == Type::kArray; }

  // Makes it nil, and frees its memory. Assigning an empty Reply would keep the text's buffer.
  void Clear() {
    const Reply freed = std::move(*this);
    *this = {};
  }

  // In an array of names and values, the value after `name`; a nil reply if there is none.
  const Reply& Field(std::string_view name) const {
    static const Reply absent;
    for (std::size_t i = 0; i + 1 < items.size(); i += 2) {
      if (items[i].text == name) return items[i + 1];
    }
    return absent;
  }
};

}  // namespace cistern::redis

#endif  // CISTERN_REDIS_PROTOCOL_REPLY_H_
