#include "cache/operations/coding.h"

#include "cache/operations/checks.h"

namespace cistern::cache {

absl::Status Encoder::Add(redis::Args args) const {
  batch.Add(nature, redis::Args(&key, 1), args);
  return absl::OkStatus();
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

absl::Status Encoder::Refuse(std::string_view problem) const { return Invalid(grant, problem); }

absl::Status Replies::Check(bool as_expected) const {
  return as_expected || !first_failure.ok() ? first_failure : UnexpectedReply(grant);
}

}  // namespace cistern::cache
