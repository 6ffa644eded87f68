#include "redis/protocol/reply_parser.h"

#include <hiredis/hiredis.h>
#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <new>
#include <utility>

#include "base/errors.h"

namespace cistern::redis {
namespace {

// hiredis keeps its buffer until it is next fed, which on an idle connection may be never.
constexpr std::size_t kLargestKeptBuffer = std::size_t{64} << 10;
// The most arrays that hiredis 0.14 reads inside one another.
constexpr std::size_t kReaderDepth = 8;

// A server may announce any length.
constexpr std::uint64_t kLargestReservation = std::uint64_t{64} << 20;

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

ReplyParser::ReplyParser() : reader_(nullptr, redisReaderFree) { ResetReader(); }

void ReplyParser::ResetReader() {
  static redisReplyObjectFunctions builder = MakeBuilder();
  reader_ = {redisReaderCreateWithFunctions(&builder), redisReaderFree};
  if (!reader_) throw std::bad_alloc();
}

absl::Status ReplyParser::Feed(std::string_view input, Sink& sink) {
  while (!input.empty()) {
    const absl::StatusOr<std::size_t> size = guard_.Scan(input);
    if (!size.ok()) return size.status();
    if (skipped_.ok()) Keep(input.substr(0, *size), sink);
    input.remove_prefix(*size);
    if (!guard_.measure().complete) break;
    if (absl::Status status = Finish(sink); !status.ok()) return status;
  }
  return absl::OkStatus();
}

void ReplyParser::Keep(std::string_view bytes, Sink& sink) {
  const ReplyGuard::Measure& measure = guard_.measure();
  if (measure.depth > ReplyGuard::kMaxDepth) {
    skipped_ = MakeError(Reason::kTooLarge,
                         fmt::format("the command ran, but its reply nests more than {} arrays",
                                     ReplyGuard::kMaxDepth));
  } else {
    skipped_ = sink.MakeRoom(measure.bytes - allowed_.bytes, measure.elements - allowed_.elements);
    allowed_ = measure;
  }
  if (!skipped_.ok()) return ResetReader();
  if (InLargeValue()) return KeepLargeValue(bytes);
  redisReaderFeed(reader_.get(), bytes.data(), bytes.size());  // A failure shows in Finish().
}

bool ReplyParser::InLargeValue() const {
  return guard_.measure().is_bulk && guard_.measure().bytes > kLargestKeptBuffer;
}

// Goes straight into the reply. hiredis would grow a buffer for it, and then copy it out.
void ReplyParser::KeepLargeValue(std::string_view bytes) {
  const std::uint64_t with_line_end = guard_.measure().bytes + 2;
  std::string& text = reply_.text;
  text.reserve(std::min(with_line_end, kLargestReservation));
  text += bytes.substr(bytes.size() - (with_line_end - guard_.bulk_left() - text.size()));
}

bool ReplyParser::ReadInto(Reply& reply) {
  void* built = nullptr;
  reader_->privdata = &reply;
  return redisReaderGetReply(reader_.get(), &built) == REDIS_OK && built != nullptr &&
         reader_->pos == reader_->len;
}

bool ReplyParser::ReadDeepReply() {
  const auto holder = std::move(reader_);
  ResetReader();
  return ReadItems({holder->buf + holder->pos, holder->len - holder->pos}, reply_);
}

// Opens the outer arrays itself, until what is inside is shallow enough for hiredis.
bool ReplyParser::ReadItems(std::string_view bytes, Reply& array) {
  array.type = Reply::Type::kArray;
  bytes.remove_prefix(bytes.find('\n') + 1);
  for (ReplyGuard guard; !bytes.empty(); guard.Reset()) {
    const std::string_view item = bytes.substr(0, *guard.Scan(bytes));  // Scanned once before.
    bytes.remove_prefix(item.size());
    const bool deep = guard.measure().depth > kReaderDepth;
    if (!deep) redisReaderFeed(reader_.get(), item.data(), item.size());
    Reply& reply = array.items.emplace_back();
    if (!(deep ? ReadItems(item, reply) : ReadInto(reply))) return false;
  }
  return true;
}

absl::Status ReplyParser::Finish(Sink& sink) {
  if (skipped_.ok() && InLargeValue()) {
    reply_.type = Reply::Type::kBulk;
    reply_.text.resize(allowed_.bytes);
    ResetReader();  // It may hold the start of the length.
  } else if (skipped_.ok()) {
    if (!(allowed_.depth <= kReaderDepth ? ReadInto(reply_) : ReadDeepReply())) {
      return MakeError(Reason::kRedisUnreachable, Cause::kNotRedis,
                       "the server does not speak the Redis protocol: it sent a malformed reply");
    }
    if (allowed_.bytes + allowed_.elements > kLargestKeptBuffer) ResetReader();
  }
  sink.OnReply(skipped_, reply_);
  reply_ = {};
  skipped_ = absl::OkStatus();
  allowed_ = {};
  guard_.Reset();
  return absl::OkStatus();
}

}  // namespace cistern::redis
