#include "cache/operations/coding.h"

#include "absl/container/inlined_vector.h"
#include "absl/strings/numbers.h"
#include "cache/operations/checks.h"

namespace cistern::cache {

absl::Status Encoder::Add(redis::Args args) const {
  batch.Add(nature, redis::Args(&key, 1), args);
  return absl::OkStatus();
}

absl::Status Encoder::AddWithItems(std::string_view command, const RawArgs& items) const {
  absl::InlinedVector<std::string_view, 12> words = {command, key};
  words.insert(words.end(), items.begin(), items.end());
  return Add(words);
}

absl::Status Encoder::AddAfterRead(Words read, Words args) const {
  batch.Add(redis::Nature::kRead, key, read);
  return Add(args);
}

absl::Status Encoder::AddTogether(Words first, Words last, IfDenied if_denied) const {
  const bool own_transaction = !batch.in_transaction();
  if (own_transaction) batch.BeginTransaction();
  batch.Add(nature, key, first);
  batch.Add(nature, key, last);
  if (own_transaction) {
    if_denied == IfDenied::kFail ? batch.CommitTransaction() : batch.CommitTransactionIfAllowed();
  }
  return absl::OkStatus();
}

absl::Status Encoder::AddScript(std::string_view lua, redis::Args keys, redis::Args args) const {
  if (absl::Status paid = ChargeForCopies(grant, *batch.call, lua.size()); !paid.ok()) return paid;
  const std::string key_count = std::to_string(keys.size());
  absl::InlinedVector<std::string_view, 12> words = {"EVAL", lua, key_count};
  words.insert(words.end(), keys.begin(), keys.end());
  words.insert(words.end(), args.begin(), args.end());
  batch.Add(nature, keys, words);
  return absl::OkStatus();
}

absl::Status Encoder::CheckList(std::string_view field, int size) const {
  return size == 0 ? Refuse(std::string(field) + " must not be empty")
                   : CheckItemCount(grant, field, size);
}

absl::Status Encoder::Refuse(std::string_view problem) const { return Invalid(grant, problem); }

absl::Status Replies::Check(bool as_expected) const {
  return as_expected || !first_failure.ok() ? first_failure : UnexpectedReply(grant);
}

std::optional<std::int64_t> IntegerOf(const redis::Reply& reply) {
  std::int64_t number = reply.integer;
  const bool sound = reply.is_integer() || absl::SimpleAtoi(reply.text, &number);
  return sound ? std::optional(number) : std::nullopt;
}

}  // namespace cistern::cache
