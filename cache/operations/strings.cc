// The operations on a key's string value.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "cache/operations/row.h"
#include "cache/operations/ttl.h"

namespace cistern::cache {
namespace {

// Sent whole each time: it is short, and SCRIPT FLUSH or a failover cannot take it away.
constexpr std::string_view kSetIfEqual =
    "if redis.call('GET',KEYS[1])==ARGV[1] then "
    "return redis.call('SET',KEYS[1],unpack(ARGV,2)) end";

// The sum comes from GET, since a script's numbers are doubles.
constexpr std::string_view kIncrementIfPresent =
    "if not redis.call('GET',KEYS[1]) then return false end "
    "redis.call('INCRBY',KEYS[1],ARGV[1]) return redis.call('GET',KEYS[1])";

// First makes the key, with the value `initial` and the TTL `to.ttl`, unless it exists. Not a
// script, whose numbers are doubles; nor PEXPIRE NX, which would hit an old key too.
absl::Status CreateAndWrite(const Encoder& to, std::string_view initial, Encoder::Words write,
                            Encoder::IfDenied if_denied) {
  return to.AddTogether({"SET", to.key, initial, "NX", "PX", to.ttl}, write, if_denied);
}

absl::Status EncodeSet(const v1::SetRequest& set, Encoder& to) {
  if (set.has_ttl() + set.keep_ttl() + set.persist() > 1) {
    return to.Refuse("set at most one of ttl, keep_ttl and persist");
  }
  if (set.if_absent() + set.if_present() + set.has_if_equal() > 1) {
    return to.Refuse("set at most one of if_absent, if_present and if_equal");
  }
  // With keep_ttl, default_ttl is for a key that the write creates.
  const bool never_creates = set.if_present() || set.has_if_equal();
  if (!set.has_ttl() && !set.persist() && !(set.keep_ttl() && never_creates)) {
    if (const auto fallback = DefaultMilliseconds(*to.grant.settings)) {
      to.ttl = std::to_string(*fallback);
    }
  }
  if (set.keep_ttl() && !set.if_absent() && !to.ttl.empty()) {
    return CreateAndWrite(to, "", {"SET", to.key, set.value(), "KEEPTTL"},
                          Encoder::IfDenied::kRunLastAlone);
  }

  absl::InlinedVector<std::string_view, 8> args = {"SET", to.key};
  if (set.has_if_equal()) args = {"EVAL", kSetIfEqual, "1", to.key, set.if_equal()};
  args.emplace_back(set.value());
  if (!to.ttl.empty()) args.insert(args.end(), {"PX", to.ttl});
  if (set.keep_ttl() && to.ttl.empty()) args.emplace_back("KEEPTTL");
  if (set.if_absent()) args.emplace_back("NX");
  if (set.if_present()) args.emplace_back("XX");
  return to.Add(args);
}

absl::Status DecodeSet(const Replies& replies, v1::SetResponse& response) {
  response.set_stored(!replies.last.is_nil());
  return replies.Check(replies.last.is_nil() || replies.last.text == "OK");
}

absl::Status EncodeGetAndDelete(const v1::GetAndDeleteRequest& /*request*/, Encoder& to) {
  return to.Add({"GETDEL", to.key});
}

absl::Status EncodeGetAndExpire(const v1::GetAndExpireRequest& /*request*/, Encoder& to) {
  return to.ttl.empty() ? to.Refuse("ttl is required") : to.Add({"GETEX", to.key, "PX", to.ttl});
}

template <typename Response>
absl::Status DecodeValue(const Replies& replies, Response& response) {
  response.set_found(replies.last.is_bulk());
  response.set_value(std::move(replies.last.text));
  return replies.Check(replies.last.is_bulk() || replies.last.is_nil());
}

absl::Status EncodeIncrement(const v1::IncrementRequest& increment, Encoder& to) {
  const std::string delta = std::to_string(increment.has_delta() ? increment.delta() : 1);
  if (increment.if_present()) {
    return to.ttl.empty()
               ? to.AddScript(kIncrementIfPresent, {delta})
               : to.Refuse("ttl is for a key that the call creates, and if_present creates none");
  }
  if (to.ttl.empty()) return to.Add({"INCRBY", to.key, delta});
  return CreateAndWrite(to, "0", {"INCRBY", to.key, delta}, Encoder::IfDenied::kFail);
}

absl::Status DecodeIncrement(const Replies& replies, v1::IncrementResponse& response) {
  if (static_cast<const v1::IncrementRequest&>(replies.request).if_present()) {
    response.set_found(!replies.last.is_nil());
    if (!response.found()) return absl::OkStatus();
  }
  const std::optional<std::int64_t> sum = IntegerOf(replies.last);
  response.set_value(sum.value_or(0));
  return replies.Check(sum.has_value());
}

}  // namespace

OperationRows StringRows() {
  using In = v1::Operation;
  return {
      Row("Get", &In::get, kReads),
      Row("Set", &In::set, kWrites, EncodeSet, DecodeSet),
      Row("GetAndDelete", &In::get_and_delete, kDeletes, EncodeGetAndDelete,
          DecodeValue<v1::GetAndDeleteResponse>),
      Row("GetAndExpire", &In::get_and_expire, kWrites, EncodeGetAndExpire,
          DecodeValue<v1::GetAndExpireResponse>),
      Row("Increment", &In::increment, kWrites, EncodeIncrement, DecodeIncrement),
  };
}

}  // namespace cistern::cache
