#ifndef CISTERN_TESTS_SUPPORT_REDIS_CLIENT_H_
#define CISTERN_TESTS_SUPPORT_REDIS_CLIENT_H_

#include <cstdint>
#include <memory>
#include <ostream>
#include <string>
#include <string_view>
#include <vector>

struct redisContext;

namespace cistern::test {

// Compares with text or a number: EXPECT_EQ(redis.Command("GET", "a"), "1").
struct RedisReply {
  enum class Kind { kNil, kInteger, kText, kError, kArray };

  Kind kind = Kind::kNil;
  std::int64_t integer = 0;
  std::string text;  // A bulk string, a status or an error.
  std::vector<RedisReply> items;

  bool nil() const { return kind == Kind::kNil; }
  bool error() const { return kind == Kind::kError; }
  bool operator==(std::string_view other) const { return kind == Kind::kText && text == other; }
  bool operator==(std::int64_t other) const { return kind == Kind::kInteger && integer == other; }
};

std::ostream& operator<<(std::ostream& stream, const RedisReply& reply);

// A blocking connection that shares no code with Cistern. Not thread-safe. An error from Redis is a
// reply; a failed connection throws.
class RedisClient {
 public:
  explicit RedisClient(const std::string& socket_path);

  RedisReply Run(const std::vector<std::string>& args);

  // The two halves of Run, for a command that blocks or has many replies.
  void Send(const std::vector<std::string>& args);
  RedisReply Receive();

  // Whether Redis has hung up.
  bool closed() const;

 private:
  [[noreturn]] void Fail() const;

  std::unique_ptr<redisContext, void (*)(redisContext*)> context_;
};

}  // namespace cistern::test

#endif  // CISTERN_TESTS_SUPPORT_REDIS_CLIENT_H_
