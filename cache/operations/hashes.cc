// The operations on a hash.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "cache/operations/checks.h"
#include "cache/operations/expiring_write.h"
#include "cache/operations/row.h"

namespace cistern::cache {
namespace {

// HLEN keeps a key of another type from getting the TTL.
constexpr std::string_view kSlideHashExpiry =
    "redis.call('HLEN',KEYS[1]) return redis.call('PEXPIRE',KEYS[1],ARGV[1])";

// With fields or a TTL there are two commands, of which the first says whether the key exists.
absl::Status EncodeHashGet(const v1::HashGetRequest& get, Encoder& to) {
  absl::Status status = CheckItemCount(to.grant, "fields", get.fields_size());
  if (status.ok() && !to.ttl.empty()) {
    status = to.grant.Require(Access::kWrite, "HashGet with ttl");
    if (status.ok()) status = to.AddScript(kSlideHashExpiry, {to.ttl});
  } else if (status.ok() && !get.fields().empty()) {
    status = to.Add({"HLEN", to.key});
  }
  if (!status.ok()) return status;
  to.nature = redis::Nature::kRead;
  return to.AddWithItems(get.fields().empty() ? "HGETALL" : "HMGET", get.fields());
}

absl::Status DecodeHashGet(const Replies& replies, v1::HashGetResponse& response) {
  const auto& fields = static_cast<const v1::HashGetRequest&>(replies.request).fields();
  std::vector<redis::Reply>& items = replies.last.items;
  const bool whole = fields.empty();
  const bool sound = replies.last.is_array() &&
                     (whole ? items.size() % 2 == 0 : std::ssize(items) == fields.size());
  for (std::size_t i = whole ? 1 : 0; sound && i < items.size(); i += whole ? 2 : 1) {
    if (items[i].is_nil()) continue;
    v1::HashEntry& entry = *response.add_entries();
    entry.set_field(whole ? std::move(items[i - 1].text)
                          : std::string(fields[static_cast<int>(i)]));
    entry.set_value(std::move(items[i].text));
  }
  response.set_found(!response.entries().empty() || (!whole && replies.first.integer > 0));
  return replies.Check(sound);
}

absl::Status EncodeHashSet(const v1::HashSetRequest& set, Encoder& to) {
  if (absl::Status list = to.CheckList("entries", set.entries_size()); !list.ok()) return list;
  CollectionWrite write{.command = "HSET"};
  for (const v1::HashEntry& entry : set.entries()) {
    write.pairs.insert(write.pairs.end(), {entry.field(), entry.value()});
  }
  return AddExpiringWrite(write, set, to);
}

absl::Status DecodeHashSet(const Replies& replies, v1::HashSetResponse& response) {
  response.set_added_count(replies.last.integer);
  return replies.Check(replies.last.is_integer());
}

absl::Status EncodeHashDelete(const v1::HashDeleteRequest& request, Encoder& to) {
  const absl::Status list = to.CheckList("fields", request.fields_size());
  return list.ok() ? to.AddWithItems("HDEL", request.fields()) : list;
}

absl::Status DecodeHashDelete(const Replies& replies, v1::HashDeleteResponse& response) {
  response.set_deleted_count(replies.last.integer);
  return replies.Check(replies.last.is_integer());
}

absl::Status EncodeHashIncrement(const v1::HashIncrementRequest& increment, Encoder& to) {
  const std::string delta = std::to_string(increment.has_delta() ? increment.delta() : 1);
  return AddExpiringWrite({.command = "HINCRBY", .pairs = {increment.field(), delta}}, increment,
                          to);
}

absl::Status DecodeHashIncrement(const Replies& replies, v1::HashIncrementResponse& response) {
  const std::optional<std::int64_t> sum = IntegerOf(replies.last);
  response.set_value(sum.value_or(0));
  return replies.Check(sum.has_value());
}

}  // namespace

OperationRows HashRows() {
  using In = v1::Operation;
  return {
      Row("HashGet", &In::hash_get, kReads, EncodeHashGet, DecodeHashGet),
      Row("HashSet", &In::hash_set, kWrites, EncodeHashSet, DecodeHashSet),
      Row("HashDelete", &In::hash_delete, kWrites, EncodeHashDelete, DecodeHashDelete),
      Row("HashIncrement", &In::hash_increment, kWrites, EncodeHashIncrement, DecodeHashIncrement),
  };
}

}  // namespace cistern::cache
