#include "redis/protocol/reply_guard.h"

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <charconv>
#include <utility>

#include "base/errors.h"

namespace cistern::redis {
namespace {

constexpr std::size_t kLongestNumberLine = 21;  // A sign, 19 digits and CR.
constexpr std::int64_t kLargestLength = std::int64_t{1} << 48;

absl::Status NotResp(std::string_view found) {
  return MakeError(Reason::kRedisUnreachable, Cause::kNotRedis,
                   fmt::format("the server does not speak the Redis protocol: it sent {}", found));
}

}  // namespace

absl::StatusOr<std::size_t> ReplyGuard::Scan(std::string_view input) {
  std::size_t at = 0;
  while (at < input.size() && !measure_.complete) {
    if (bulk_left_ > 0) {
      const std::size_t taken = std::min<std::uint64_t>(bulk_left_, input.size() - at);
      at += taken;
      bulk_left_ -= taken;
      if (bulk_left_ == 0) EndValue();
      continue;
    }
    if (type_ == 0) type_ = input[at++];
    const bool is_text = type_ == '+' || type_ == '-';
    if (!is_text && type_ != '$' && type_ != ':' && type_ != '*') {
      return NotResp(fmt::format("'{}' where a reply should start", Printable({&type_, 1})));
    }

    const std::size_t end = input.find('\n', at);
    const bool whole = end != std::string_view::npos;
    std::string_view line = input.substr(at, end - at);
    at = whole ? end + 1 : input.size();
    if (is_text) {
      measure_.bytes += line.size();
      measure_.is_error = type_ == '-' && open_.empty();
    } else if (length_.size() + line.size() > kLongestNumberLine) {
      return NotResp("a number that is too long");
    } else if (!whole || !length_.empty()) {
      line = length_.append(line);
    }
    if (!whole) break;
    if (absl::Status status = OnLine(std::exchange(type_, 0), line); !status.ok()) return status;
    length_.clear();
  }
  return at;
}

absl::Status ReplyGuard::OnLine(char type, std::string_view line) {
  if (type != '$' && type != '*') {
    EndValue();
    return absl::OkStatus();
  }
  std::int64_t length = 0;
  const auto [rest, error] = std::from_chars(line.data(), line.data() + line.size(), length);
  if (error != std::errc() || line.substr(rest - line.data()) != "\r" || length < -1 ||
      length > kLargestLength) {
    return NotResp("a malformed length");
  }
  if (type == '*') measure_.depth = std::max(measure_.depth, open_.size() + 1);
  if (length == -1 || (type == '*' && length == 0)) {
    EndValue();
  } else if (type == '*') {
    OpenArray(length);
  } else {
    measure_.bytes += length;
    measure_.is_bulk = open_.empty();
    bulk_left_ = length + 2;
  }
  return absl::OkStatus();
}

void ReplyGuard::OpenArray(std::uint64_t length) {
  measure_.elements += length;
  if (open_.size() < kMaxDepth) {
    open_.push_back(length);
  } else {
    // Only the end of such a reply matters, so its items count as its parent's.
    open_.back() += length - 1;
  }
}

void ReplyGuard::EndValue() {
  while (!open_.empty() && --open_.back() == 0) open_.pop_back();
  measure_.complete = open_.empty();
}

void ReplyGuard::Reset() { measure_ = {}; }

}  // namespace cistern::redis
