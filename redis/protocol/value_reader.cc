#include "redis/protocol/value_reader.h"

#include <hiredis/hiredis.h>

#include <new>
#include <string>

namespace cistern::redis {
namespace {

Reply* Place(const redisReadTask* task, Reply::Type type) {
  Reply* reply = task->parent == nullptr
                     ? static_cast<Reply*>(task->privdata)
                     : &static_cast<Reply*>(task->parent->obj)->items[task->idx];
  reply->type = type;
  return reply;
}

// Builds a Reply in place, with no redisReply tree. The table's layout and the type of an array's
// length differ between versions of hiredis.
redisReplyObjectFunctions MakeBuilder() {
  redisReplyObjectFunctions builder{};
  builder.createString = [](const redisReadTask* task, char* text, std::size_t size) -> void* {
    Reply* reply = Place(task, task->type == REDIS_REPLY_STRING  ? Reply::Type::kBulk
                               : task->type == REDIS_REPLY_ERROR ? Reply::Type::kError
                                                                 : Reply::Type::kStatus);
    reply->text = std::string(text, size);
    return reply;
  };
  builder.createArray = [](const redisReadTask* task, auto length) -> void* {
    Reply* reply = Place(task, Reply::Type::kArray);
    reply->items.resize(length);
    return reply;
  };
  builder.createInteger = [](const redisReadTask* task, long long value) -> void* {
    Reply* reply = Place(task, Reply::Type::kInteger);
    reply->integer = value;
    return reply;
  };
  builder.createNil = [](const redisReadTask* task) -> void* {
    return Place(task, Reply::Type::kNil);
  };
  builder.freeObject = [](void* /*reply*/) {};
  return builder;
}

}  // namespace

ValueReader::ValueReader() : reader_(nullptr, redisReaderFree) {
  static redisReplyObjectFunctions builder = MakeBuilder();
  reader_.reset(redisReaderCreateWithFunctions(&builder));
  if (!reader_) throw std::bad_alloc();
}

void ValueReader::Feed(std::string_view bytes) {
  redisReaderFeed(reader_.get(), bytes.data(), bytes.size());  // A failure shows in ReadInto().
}

std::string_view ValueReader::unread() const {
  return {reader_->buf + reader_->pos, reader_->len - reader_->pos};
}

bool ValueReader::ReadInto(Reply& reply) {
  void* built = nullptr;
  reader_->privdata = &reply;
  return redisReaderGetReply(reader_.get(), &built) == REDIS_OK && built != nullptr &&
         reader_->pos == reader_->len;
}

}  // namespace cistern::redis
