#include "tests/support/redis_client.h"

#include <hiredis/hiredis.h>
#include <poll.h>

#include <chrono>
#include <csignal>
#include <cstddef>
#include <iomanip>
#include <stdexcept>

#include "tests/support/wait.h"

namespace cistern::test {
namespace {

RedisReply CopyReply(const redisReply& reply) {
  using Kind = RedisReply::Kind;
  switch (reply.type) {
    case REDIS_REPLY_NIL:
      return {};
    case REDIS_REPLY_INTEGER:
      return {.kind = Kind::kInteger, .integer = reply.integer};
    case REDIS_REPLY_ARRAY: {
      RedisReply array{.kind = Kind::kArray};
      for (std::size_t i = 0; i < reply.elements; ++i) {
        array.items.push_back(CopyReply(*reply.element[i]));
      }
      return array;
    }
    default:
      return {.kind = reply.type == REDIS_REPLY_ERROR ? Kind::kError : Kind::kText,
              .text = std::string(reply.str, reply.len)};
  }
}

}  // namespace

std::ostream& operator<<(std::ostream& stream, const RedisReply& reply) {
  if (reply.nil()) return stream << "nil";
  if (reply.kind == RedisReply::Kind::kInteger) return stream << reply.integer;
  if (reply.kind != RedisReply::Kind::kArray) {
    return stream << (reply.error() ? "error " : "") << std::quoted(reply.text.substr(0, 1000));
  }
  stream << "[ ";
  for (const RedisReply& item : reply.items) stream << item << ' ';
  return stream << ']';
}

RedisClient::RedisClient(const std::string& socket_path)
    : context_(redisConnectUnix(socket_path.c_str()), redisFree) {
  // hiredis writes with no MSG_NOSIGNAL.
  std::signal(SIGPIPE, SIG_IGN);
  const timeval limit{.tv_sec = std::chrono::ceil<std::chrono::seconds>(kPatience).count()};
  if (context_->err != 0 || redisSetTimeout(context_.get(), limit) != REDIS_OK) Fail();
}

RedisReply RedisClient::Run(const std::vector<std::string>& args) {
  Send(args);
  return Receive();
}

void RedisClient::Send(const std::vector<std::string>& args) {
  std::vector<const char*> data;
  std::vector<std::size_t> sizes;
  for (const std::string& arg : args) {
    data.push_back(arg.data());
    sizes.push_back(arg.size());
  }
  redisAppendCommandArgv(context_.get(), static_cast<int>(args.size()), data.data(), sizes.data());
  for (int done = 0; done == 0;) {
    if (redisBufferWrite(context_.get(), &done) != REDIS_OK) Fail();
  }
}

RedisReply RedisClient::Receive() {
  void* reply = nullptr;
  if (redisGetReply(context_.get(), &reply) != REDIS_OK) Fail();
  const std::unique_ptr<void, void (*)(void*)> owner(reply, freeReplyObject);
  return CopyReply(*static_cast<redisReply*>(reply));
}

bool RedisClient::closed() const {
  pollfd hang_up{.fd = context_->fd, .events = POLLRDHUP};
  return context_->err != 0 || poll(&hang_up, 1, 0) > 0;
}

void RedisClient::Fail() const {
  throw std::runtime_error(std::string("the test's own Redis connection: ") + context_->errstr);
}

}  // namespace cistern::test
