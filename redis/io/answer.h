#ifndef CISTERN_REDIS_IO_ANSWER_H_
#define CISTERN_REDIS_IO_ANSWER_H_

#include <cstdint>
#include <optional>

#include "absl/status/status.h"
#include "redis/protocol/command_batch.h"

namespace cistern::redis {

// Replies up to this size are paid for when their command is admitted, so that the "OK" of a write
// is never dropped for want of memory. They may also overdraw their allowance.
inline constexpr std::uint64_t kPrepaidReplyBytes = 256;

// Gathers the replies to one command (ASKING's, a transaction's) into its outcome, and charges them
// to its call as they arrive.
class Answer {
 public:
  // Whether the reply under way may grow by so much.
  absl::Status MakeRoom(CallContext& call, const Command& command, std::uint64_t bytes,
                        std::uint64_t elements);

  // Takes the next reply, or why it was skipped. True if it was the last; `command` then has its
  // outcome, and this is ready for the next.
  bool Take(CallContext& call, Command& command, const absl::Status& skipped, Reply& reply);

 private:
  void Refund(const Command& command);
  void ConcludeTransaction(Command& command);

  std::uint32_t replies_seen_ = 0;
  std::optional<Reply> first_refusal_;
  bool multi_refused_ = false;
  std::uint64_t message_bytes_ = 0;
  std::uint64_t memory_bytes_ = 0;
  Charge charge_;  // For the reply under way.
};

}  // namespace cistern::redis

#endif  // CISTERN_REDIS_IO_ANSWER_H_
