#ifndef CISTERN_CACHE_OPERATIONS_CODING_H_
#define CISTERN_CACHE_OPERATIONS_CODING_H_

#include <google/protobuf/message.h>

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "cache/cache.h"
#include "cache/operations/raw.h"
#include "redis/protocol/command_batch.h"

namespace cistern::cache {

// Where a row puts the one or two commands of an operation. They are on the operation's key, and
// have the row's nature. Add() and its kin return a status, so that an encoder can end with one.
struct Encoder {
  using Words = std::initializer_list<std::string_view>;
  // What becomes of two commands if Redis's ACL denies transactions.
  enum class IfDenied { kFail, kRunLastAlone };

  absl::Status Add(redis::Args args) const;
  absl::Status Add(Words args) const { return Add(redis::Args(args)); }
  // COMMAND KEY ITEM...
  absl::Status AddWithItems(std::string_view command, const RawArgs& items) const;
  // Two commands, of which the first only reads.
  absl::Status AddAfterRead(Words read, Words args) const;
  // In a transaction, so that the two have one outcome, and are refused or tried again together.
  absl::Status AddTogether(Words first, Words last, IfDenied if_denied) const;

  // EVAL, with the operation's key. The script is sent whole each time, so that neither SCRIPT
  // FLUSH nor a failover can take it away.
  absl::Status AddScript(std::string_view lua, redis::Args args) const {
    return AddScript(lua, redis::Args(&key, 1), args);
  }
  absl::Status AddScript(std::string_view lua, Words args) const {
    return AddScript(lua, redis::Args(args));
  }
  absl::Status AddScript(std::string_view lua, redis::Args keys, redis::Args args) const;

  // INVALID_REQUEST if the request's list `field` is empty; TOO_LARGE if it is too long.
  absl::Status CheckList(std::string_view field, int size) const;
  // INVALID_REQUEST.
  absl::Status Refuse(std::string_view problem) const;

  const Grant& grant;
  redis::CommandBatch& batch;
  Venue venue;
  const TableOrError& command_table;  // Set only if the batch has an Execute.
  redis::Nature nature;
  std::string_view key;
  std::string ttl;  // The request's field `ttl` in milliseconds; empty if it has none.
};

// What Redis answered to an operation's commands. A decoder may take the replies' text.
struct Replies {
  // How most decoders end: the failure of the first command, if any, or else REDIS_ERROR unless the
  // replies are `as_expected`.
  absl::Status Check(bool as_expected) const;

  const Grant& grant;
  const google::protobuf::Message& request;
  TimePoint start;  // No later than the commands were sent.
  // Of the first command, which may be the only one. The reply counts only if there is no failure.
  absl::Status first_failure;
  const redis::Reply& first;
  redis::Reply& last;  // Never an error.
};

// An integer reply, or the digits that a script gives in its place.
std::optional<std::int64_t> IntegerOf(const redis::Reply& reply);

}  // namespace cistern::cache

#endif  // CISTERN_CACHE_OPERATIONS_CODING_H_
