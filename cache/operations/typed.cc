#include "cache/operations/typed.h"

#include <chrono>
#include <string>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "base/errors.h"
#include "cache/operations/checks.h"
#include "cache/operations/ttl.h"

namespace cistern::cache {
namespace {

using redis::Nature;
using redis::Reply;

// Sent whole each time: they are short, and SCRIPT FLUSH or a failover cannot take them away.
constexpr std::string_view kSetIfEqual =
    "if redis.call('GET',KEYS[1])==ARGV[1] then "
    "return redis.call('SET',KEYS[1],unpack(ARGV,2)) end";
constexpr std::string_view kDeleteIfEqual =
    "if redis.call('GET',KEYS[1])==ARGV[1] then return redis.call('DEL',KEYS[1]) end return 0";

class Encoder {
 public:
  Encoder(const Grant& grant, redis::CommandBatch& batch) : grant_(grant), batch_(batch) {}

  template <typename Request>
  absl::Status operator()(const Request& request, Access needed, std::string_view name) {
    return (*this)(request, request.key(), needed, name);
  }

  template <typename Request>
  absl::Status operator()(const Request& request, std::string_view key, Access needed,
                          std::string_view name) {
    if (grant_.access < needed) return grant_.Require(needed, name);
    if (key.empty()) return Invalid(grant_, "key must not be empty");
    if (absl::Status same = CheckSameCache(grant_, request.cache()); !same.ok()) return same;
    if constexpr (requires { request.has_ttl(); }) {
      if (request.has_ttl()) {
        const auto milliseconds = ToMilliseconds(request.ttl(), "ttl");
        if (!milliseconds.ok()) return Invalid(grant_, MessageOf(milliseconds.status()));
        ttl_ = std::to_string(*milliseconds);
      }
    }
    key_ = key;
    return Encode(request);
  }

 private:
  absl::Status Read(std::initializer_list<std::string_view> args) {
    batch_.Add(Nature::kRead, key_, args);
    return absl::OkStatus();
  }
  absl::Status Write(redis::Args args) {
    batch_.Add(Nature::kWrite, redis::Args(&key_, 1), args);
    return absl::OkStatus();
  }
  absl::Status Write(std::initializer_list<std::string_view> args) {
    return Write(redis::Args(args));
  }
  // In a transaction, so that the two have one outcome, and are refused or tried again together.
  // The key is first made with the value `initial` and the TTL `ttl_`, unless it exists. Not a
  // script, whose numbers are doubles; nor PEXPIRE NX, which would hit an old key too.
  absl::Status CreateAndWrite(std::string_view initial,
                              std::initializer_list<std::string_view> write,
                              std::size_t (redis::CommandBatch::*commit)()) {
    const bool own_transaction = !batch_.in_transaction();
    if (own_transaction) batch_.BeginTransaction();
    batch_.Add(Nature::kWrite, key_, {"SET", key_, initial, "NX", "PX", ttl_});
    batch_.Add(Nature::kWrite, key_, write);
    if (own_transaction) (batch_.*commit)();
    return absl::OkStatus();
  }

  absl::Status Encode(const v1::GetRequest&) { return Read({"GET", key_}); }
  absl::Status Encode(const v1::ExistsRequest&) { return Read({"EXISTS", key_}); }
  absl::Status Encode(const v1::GetTtlRequest&) { return Read({"PTTL", key_}); }
  absl::Status Encode(const v1::GetAndDeleteRequest&) { return Write({"GETDEL", key_}); }

  absl::Status Encode(const v1::SetRequest& set) {
    if (set.has_ttl() + set.keep_ttl() + set.persist() > 1) {
      return Invalid(grant_, "set at most one of ttl, keep_ttl and persist");
    }
    if (set.if_absent() + set.if_present() + set.has_if_equal() > 1) {
      return Invalid(grant_, "set at most one of if_absent, if_present and if_equal");
    }
    // With keep_ttl, default_ttl is for a key that the write creates.
    const bool never_creates = set.if_present() || set.has_if_equal();
    if (!set.has_ttl() && !set.persist() && !(set.keep_ttl() && never_creates)) {
      if (const auto fallback = DefaultMilliseconds(*grant_.settings)) {
        ttl_ = std::to_string(*fallback);
      }
    }
    if (set.keep_ttl() && !set.if_absent() && !ttl_.empty()) {
      return CreateAndWrite("", {"SET", key_, set.value(), "KEEPTTL"},
                            &redis::CommandBatch::CommitTransactionIfAllowed);
    }
    absl::InlinedVector<std::string_view, 8> args = {"SET", key_};
    if (set.has_if_equal()) args = {"EVAL", kSetIfEqual, "1", key_, set.if_equal()};
    args.emplace_back(set.value());
    if (!ttl_.empty()) args.insert(args.end(), {"PX", ttl_});
    if (set.keep_ttl() && ttl_.empty()) args.emplace_back("KEEPTTL");
    if (set.if_absent()) args.emplace_back("NX");
    if (set.if_present()) args.emplace_back("XX");
    return Write(args);
  }

  absl::Status Encode(const v1::DeleteRequest& request) {
    return request.has_if_equal() ? Write({"EVAL", kDeleteIfEqual, "1", key_, request.if_equal()})
                                  : Write({"DEL", key_});
  }

  absl::Status Encode(const v1::GetAndExpireRequest&) {
    return ttl_.empty() ? Invalid(grant_, "ttl is required") : Write({"GETEX", key_, "PX", ttl_});
  }

  absl::Status Encode(const v1::ExpireRequest& expire) {
    if (expire.has_ttl() == expire.persist()) {
      return Invalid(grant_, "set exactly one of ttl and persist");
    }
    if (expire.has_ttl()) return Write({"PEXPIRE", key_, ttl_});
    // PERSIST answers 0 both for no key and for a key with no TTL. No transaction, since a full
    // Redis 7.0 queues nothing; PTTL goes first, so that PERSIST can be tried again.
    batch_.Add(Nature::kRead, key_, {"PTTL", key_});
    return Write({"PERSIST", key_});
  }

  absl::Status Encode(const v1::IncrementRequest& increment) {
    const std::string delta = std::to_string(increment.has_delta() ? increment.delta() : 1);
    if (ttl_.empty()) return Write({"INCRBY", key_, delta});
    return CreateAndWrite("0", {"INCRBY", key_, delta}, &redis::CommandBatch::CommitTransaction);
  }

  const Grant& grant_;
  redis::CommandBatch& batch_;
  std::string_view key_;
  std::string ttl_;  // In milliseconds; empty for none.
};

template <typename Response>
bool DecodeValue(Reply& reply, Response& response) {
  response.set_found(reply.is_bulk());
  response.set_value(std::move(reply.text));
  return reply.is_bulk() || reply.is_nil();
}

void DecodeTtl(std::int64_t milliseconds, v1::GetTtlResponse& response) {
  constexpr std::int64_t kNoSuchKey = -2;
  response.set_found(milliseconds != kNoSuchKey);
  if (milliseconds < 0) return;
  response.mutable_ttl()->set_seconds(milliseconds / 1000);
  response.mutable_ttl()->set_nanos(static_cast<std::int32_t>(milliseconds % 1000) * 1'000'000);
}

// For Expire, from the answers to PTTL, if that was asked, and to PEXPIRE or PERSIST. A key that
// lost its TTL between the two either expired, or was written by someone who may count as later.
bool WasFound(std::int64_t milliseconds, std::int64_t changed, TimePoint start) {
  const auto elapsed = std::chrono::ceil<std::chrono::milliseconds>(Now() - start).count();
  return changed == 1 || milliseconds == -1 || milliseconds > elapsed;
}

// False if the reply has a shape that the operation's command never gives.
bool DecodeReply(const v1::Operation& operation, const Reply& first, Reply& last, TimePoint start,
                 v1::Result& result) {
  switch (operation.kind_case()) {
    case v1::Operation::kGetAndDelete:
      return DecodeValue(last, *result.mutable_get_and_delete());
    case v1::Operation::kGetAndExpire:
      return DecodeValue(last, *result.mutable_get_and_expire());
    case v1::Operation::kSet:
      result.mutable_set()->set_stored(!last.is_nil());
      return last.is_nil() || last.text == "OK";
    case v1::Operation::kDelete:
      result.mutable_delete_()->set_deleted(last.integer > 0);
      break;
    case v1::Operation::kExists:
      result.mutable_exists()->set_exists(last.integer > 0);
      break;
    case v1::Operation::kExpire:
      result.mutable_expire()->set_found(WasFound(first.integer, last.integer, start));
      break;
    case v1::Operation::kGetTtl:
      DecodeTtl(last.integer, *result.mutable_get_ttl());
      break;
    case v1::Operation::kIncrement:
      result.mutable_increment()->set_value(last.integer);
      break;
    case v1::Operation::kGet:
    case v1::Operation::kExecute:
    case v1::Operation::KIND_NOT_SET:
      return false;
  }
  return last.is_integer();
}

}  // namespace

absl::Status EncodeTyped(const Grant& grant, const v1::Operation& operation,
                         std::string_view get_key, redis::CommandBatch& batch) {
  Encoder encode(grant, batch);
  switch (operation.kind_case()) {
    case v1::Operation::kGet:
      return encode(operation.get(), get_key, Access::kRead, "Get");
    case v1::Operation::kSet:
      return encode(operation.set(), Access::kWrite, "Set");
    case v1::Operation::kDelete:
      return encode(operation.delete_(), Access::kWrite, "Delete");
    case v1::Operation::kGetAndDelete:
      return encode(operation.get_and_delete(), Access::kWrite, "GetAndDelete");
    case v1::Operation::kGetAndExpire:
      return encode(operation.get_and_expire(), Access::kWrite, "GetAndExpire");
    case v1::Operation::kExists:
      return encode(operation.exists(), Access::kRead, "Exists");
    case v1::Operation::kExpire:
      return encode(operation.expire(), Access::kWrite, "Expire");
    case v1::Operation::kGetTtl:
      return encode(operation.get_ttl(), Access::kRead, "GetTtl");
    case v1::Operation::kIncrement:
      return encode(operation.increment(), Access::kWrite, "Increment");
    case v1::Operation::kExecute:
    case v1::Operation::KIND_NOT_SET:
      break;
  }
  return Invalid(grant, "the operation has no kind: set one of get, set, delete and the rest");
}

bool IsSettledBy(const v1::Operation& operation, const Reply& last) {
  return operation.has_expire() && last.integer == 1;
}

absl::Status DecodeTyped(const Grant& grant, const v1::Operation& operation,
                         std::span<Reply* const> replies, TimePoint start, v1::Result& result) {
  const Reply* first = replies.front();
  Reply* last = replies.back();
  if ((operation.has_increment() || operation.has_set()) && !last->items.empty()) {
    // It had a transaction of its own.
    first = &last->items.front();
    last = &last->items.back();
    if (first->is_error()) return InnerError(grant, *first);
    if (last->is_error()) return InnerError(grant, *last);
  }
  return DecodeReply(operation, *first, *last, start, result) ? absl::OkStatus()
                                                              : UnexpectedReply(grant);
}

}  // namespace cistern::cache
