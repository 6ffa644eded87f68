#include "cache/calls/results.h"

#include <google/protobuf/io/coded_stream.h>
#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <string>

#include "absl/functional/function_ref.h"
#include "base/errors.h"

namespace cistern::cache {
namespace {

constexpr std::size_t kFailedCountBytes = 6;
// To replace a smaller value with an error and its message would gain too little.
constexpr std::size_t kLargeValueBytes = 1024;

// Of a field that holds a message of `size` bytes.
std::size_t FieldBytes(std::size_t size) {
  return 1 + google::protobuf::io::CodedOutputStream::VarintSize64(size) + size;
}

std::size_t BytesOf(const v1::Result& result) { return FieldBytes(result.ByteSizeLong()); }

std::size_t RoomForResults(std::size_t limit) { return limit - std::min(limit, kFailedCountBytes); }

// Leaves an error of at most kBareResultBytes.
void StripError(v1::Result& result) {
  result.mutable_error()->clear_message();
  if (BytesOf(result) > kBareResultBytes) result.mutable_error()->clear_redis_error();
}

}  // namespace

std::size_t MostResults(std::size_t limit) { return RoomForResults(limit) / kBareResultBytes; }

void SetError(const absl::Status& status, v1::Result& result) {
  v1::Error& error = *result.mutable_error();
  error.set_code(static_cast<int>(status.code()));
  error.set_reason(std::string(Name(ReasonOf(status))));
  error.set_message(std::string(MessageOf(status)));
  error.set_redis_error(RedisWordOf(status));
}

absl::Status ReplyTooLarge(const Grant& grant) {
  return MakeError(Reason::kTooLarge,
                   fmt::format("cache {}: the command ran, but its reply does not fit in "
                               "limits.max_message_size",
                               grant.cache->name()));
}

void Fit(const Grant& grant, v1::BatchResponse& response) {
  const std::size_t room = RoomForResults(grant.limits.max_message_size);
  auto& results = *response.mutable_results();
  std::size_t bytes = 0;
  for (const v1::Result& result : results) bytes += BytesOf(result);

  const auto shrink = [&](absl::FunctionRef<void(v1::Result&)> change) {
    for (auto result = results.rbegin(); result != results.rend() && bytes > room; ++result) {
      bytes -= BytesOf(*result);
      change(*result);
      bytes += BytesOf(*result);
    }
  };
  const absl::Status too_large = ReplyTooLarge(grant);
  const auto drop_reply = [&](v1::Result& result) {
    SetError(too_large, result);
    response.set_failed_count(response.failed_count() + 1);
  };
  shrink([&](v1::Result& result) {
    if (result.get().value().size() >= kLargeValueBytes) drop_reply(result);
  });
  shrink([](v1::Result& result) {
    if (result.has_error()) StripError(result);
  });
  shrink([&](v1::Result& result) {
    if (BytesOf(result) <= kBareResultBytes) return;
    drop_reply(result);
    if (bytes + BytesOf(result) > room) StripError(result);  // `bytes` is now that of the others.
  });
}

v1::BatchResponse FailWhole(std::size_t count, const absl::Status& error, std::size_t limit) {
  count = std::min(count, MostResults(limit));
  v1::BatchResponse response;
  response.set_failed_count(static_cast<int>(count));
  v1::Result result;
  SetError(error, result);
  const std::size_t full_bytes = BytesOf(result);
  if (count * full_bytes > RoomForResults(limit)) {
    if (full_bytes + (count - 1) * kBareResultBytes <= RoomForResults(limit)) {
      *response.add_results() = result;
      --count;
    }
    StripError(result);
  }
  for (std::size_t i = 0; i < count; ++i) *response.add_results() = result;
  return response;
}

}  // namespace cistern::cache
