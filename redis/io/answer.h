#ifndef CISTERN_REDIS_IO_ANSWER_H_
#define CISTERN_REDIS_IO_ANSWER_H_

// What a reply may cost while it arrives. Both classes belong to their connection's loop.

#include <cstdint>
#include <optional>

#include "absl/status/status.h"
#include "base/ledger.h"
#include "redis/protocol/command_batch.h"

namespace cistern::redis {

// Replies up to this size are paid for when their command is admitted, so that the "OK" of a write
// is never dropped for want of memory. They may also overdraw their allowance.
inline constexpr std::uint64_t kPrepaidReplyBytes = 256;
// The most memory of a reply that goes to no caller, such as a push or that to COMMAND.
inline constexpr std::uint64_t kMaxUnclaimedReply = std::uint64_t{64} << 20;

// More of the reply under way.
struct ReplyGrowth {
  std::uint64_t bytes = 0;
  std::uint64_t elements = 0;
  bool is_error = false;  // The reply as a whole is one.
};

// Gathers the replies to one command (ASKING's, a transaction's) into its outcome, and charges the
// last to its call and its allowance as it arrives. A reply that is not kept costs neither
// anything.
class Answer {
 public:
  // A refusal is the command's failure.
  absl::Status MakeRoom(CallContext& call, const Command& command, const ReplyGrowth& growth);

  // Takes the next reply, or why it was skipped. True if it was the last; `command` then has its
  // outcome, and this is ready for the next.
  bool Take(CallContext& call, Command& command, const absl::Status& skipped, Reply& reply);

  // Gives back what the reply under way has cost. REQUIRES: its command has not ended.
  void GiveBack();

 private:
  bool DrawOnAllowance(Allowance& allowance, std::uint64_t bytes, bool is_error);
  bool ChargeCall(CallContext& call, const Command& command, bool is_error);
  void ConcludeTransaction(Command& command);

  std::uint32_t replies_seen_ = 0;
  std::optional<Reply> first_refusal_;
  bool multi_refused_ = false;

  // Of the reply under way.
  std::uint64_t message_bytes_ = 0;
  std::uint64_t memory_bytes_ = 0;
  Allowance* allowance_ = nullptr;
  std::int64_t drawn_ = 0;  // From `allowance_`.
  Charge charge_;
};

// Charges a message that no command waits for, such as a published one, while it arrives.
class PushCharge {
 public:
  // `account` may be null.
  absl::Status MakeRoom(Account* account, const ReplyGrowth& growth);

 private:
  std::uint64_t memory_bytes_ = 0;
  Charge charge_;
};

}  // namespace cistern::redis

#endif  // CISTERN_REDIS_IO_ANSWER_H_
