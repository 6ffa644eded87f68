// The operations on a key of any type.

#include <chrono>
#include <cstdint>
#include <string_view>

#include "cache/operations/row.h"

namespace cistern::cache {
namespace {

constexpr std::string_view kDeleteIfEqual =
    "if redis.call('GET',KEYS[1])==ARGV[1] then return redis.call('DEL',KEYS[1]) end return 0";

// PTTL's answers that are no time.
constexpr std::int64_t kPttlOfPersistentKey = -1;
constexpr std::int64_t kPttlOfAbsentKey = -2;

absl::Status EncodeDelete(const v1::DeleteRequest& request, Encoder& to) {
  return request.has_if_equal() ? to.Add({"EVAL", kDeleteIfEqual, "1", to.key, request.if_equal()})
                                : to.Add({"DEL", to.key});
}

absl::Status DecodeDelete(const Replies& replies, v1::DeleteResponse& response) {
  response.set_deleted(replies.last.integer > 0);
  return replies.Check(replies.last.is_integer());
}

absl::Status EncodeExists(const v1::ExistsRequest& /*request*/, Encoder& to) {
  return to.Add({"EXISTS", to.key});
}

absl::Status DecodeExists(const Replies& replies, v1::ExistsResponse& response) {
  response.set_exists(replies.last.integer > 0);
  return replies.Check(replies.last.is_integer());
}

absl::Status EncodeExpire(const v1::ExpireRequest& expire, Encoder& to) {
  if (expire.has_ttl() == expire.persist()) return to.Refuse("set exactly one of ttl and persist");
  if (expire.has_ttl()) return to.Add({"PEXPIRE", to.key, to.ttl});
  // PERSIST answers 0 both for no key and for a key with no TTL. No transaction, since a full
  // Redis 7.0 queues nothing; PTTL goes first, so that PERSIST can be tried again.
  return to.AddAfterRead({"PTTL", to.key}, {"PERSIST", to.key});
}

absl::Status DecodeExpire(const Replies& replies, v1::ExpireResponse& response) {
  if (replies.last.integer == 1) {
    response.set_found(true);
    return absl::OkStatus();  // Even if PTTL failed.
  }
  // A key that lost its TTL between PTTL and PERSIST either expired, or was written by someone who
  // may count as later.
  const std::int64_t had_left = replies.first.integer;
  const auto elapsed = std::chrono::ceil<std::chrono::milliseconds>(Now() - replies.start).count();
  response.set_found(had_left == kPttlOfPersistentKey || had_left > elapsed);
  return replies.Check(replies.last.is_integer());
}

absl::Status EncodeGetTtl(const v1::GetTtlRequest& /*request*/, Encoder& to) {
  return to.Add({"PTTL", to.key});
}

absl::Status DecodeGetTtl(const Replies& replies, v1::GetTtlResponse& response) {
  const std::int64_t milliseconds = replies.last.integer;
  response.set_found(milliseconds != kPttlOfAbsentKey);
  if (milliseconds >= 0) {
    response.mutable_ttl()->set_seconds(milliseconds / 1000);
    response.mutable_ttl()->set_nanos(static_cast<std::int32_t>(milliseconds % 1000) * 1'000'000);
  }
  return replies.Check(replies.last.is_integer());
}

}  // namespace

OperationRows KeyRows() {
  using In = v1::Operation;
  return {
      Row("Delete", &In::delete_, kDeletes, EncodeDelete, DecodeDelete),
      Row("Exists", &In::exists, kReads, EncodeExists, DecodeExists),
      Row("Expire", &In::expire, kWrites, EncodeExpire, DecodeExpire),
      Row("GetTtl", &In::get_ttl, kReads, EncodeGetTtl, DecodeGetTtl),
  };
}

}  // namespace cistern::cache
