#include "redis/protocol/reply_parser.h"

#include <spdlog/fmt/fmt.h>

#include <utility>

#include "base/errors.h"

namespace cistern::redis {
namespace {

bool SuitsValueReader(const ReplyGuard::Measure& measure) {
  constexpr std::uint64_t kFramingPerElement = 16;
  return measure.depth <= ValueReader::kMaxDepth &&
         measure.bytes + measure.elements * kFramingPerElement <= ValueReader::kLargestValue;
}

}  // namespace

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

void ReplyParser::Skip(absl::Status cause) {
  skipped_ = std::move(cause);
  piecewise_.reset();
  reader_ = ValueReader();
  reply_.Clear();
}

void ReplyParser::Keep(std::string_view bytes, Sink& sink) {
  const ReplyGuard::Measure& measure = guard_.measure();
  if (measure.depth > ReplyGuard::kMaxDepth) {
    return Skip(MakeError(Reason::kTooLarge,
                          fmt::format("the command ran, but its reply nests more than {} arrays",
                                      ReplyGuard::kMaxDepth)));
  }
  absl::Status room =
      sink.MakeRoom(measure.bytes - allowed_.bytes, measure.elements - allowed_.elements);
  if (!room.ok()) return Skip(std::move(room));
  allowed_ = measure;

  if (SuitsValueReader(measure)) return reader_.Feed(bytes);
  if (!piecewise_) {
    piecewise_.emplace(reply_);
    if (!reader_.unread().empty()) piecewise_->Feed(std::exchange(reader_, {}).unread());
  }
  piecewise_->Feed(bytes);
}

absl::Status ReplyParser::Finish(Sink& sink) {
  if (skipped_.ok() && (piecewise_ ? piecewise_->malformed() : !reader_.ReadInto(reply_))) {
    return MakeError(Reason::kRedisUnreachable, Cause::kNotRedis,
                     "the server does not speak the Redis protocol: it sent a malformed reply");
  }
  piecewise_.reset();
  sink.OnReply(skipped_, reply_);
  reply_.Clear();
  skipped_ = absl::OkStatus();
  allowed_ = {};
  guard_.Reset();
  return absl::OkStatus();
}

}  // namespace cistern::redis
