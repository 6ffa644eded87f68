#include "redis/io/answer.h"

#include <algorithm>
#include <utility>

#include "base/errors.h"
#include "redis/io/link.h"
#include "redis/protocol/server_error.h"

namespace cistern::redis {
namespace {

constexpr std::uint64_t kMessageBytesPerElement = 4;
constexpr std::uint64_t kMemoryBytesPerElement = 160;  // A Reply, and then a Protobuf message.

std::uint64_t BeyondPrepaid(std::uint64_t bytes) {
  return std::max(bytes, kPrepaidReplyBytes) - kPrepaidReplyBytes;
}

std::uint32_t RepliesBeforeLast(const Command& command) {
  return command.leading_replies + (command.asking ? 1 : 0);
}

}  // namespace

absl::Status Answer::MakeRoom(CallContext& call, const Command& command, std::uint64_t bytes,
                              std::uint64_t elements) {
  const std::uint64_t message = bytes + elements * kMessageBytesPerElement;
  const std::uint64_t memory = bytes + elements * kMemoryBytesPerElement;
  const bool goes_to_caller =
      command.allowance != nullptr && replies_seen_ == RepliesBeforeLast(command);
  message_bytes_ += message;
  if (!goes_to_caller) {
    if (message_bytes_ <= Link::kMaxUnclaimedReply) return absl::OkStatus();
    return MakeError(Reason::kTooLarge, "Redis sent a reply of an impossible size");
  }

  const auto size = static_cast<std::int64_t>(message);
  // A small reply may be a refusal or a redirect, which must not be taken for a command that ran.
  if (command.allowance->fetch_sub(size) < size && message_bytes_ > kPrepaidReplyBytes) {
    Refund(command);
    return MakeError(Reason::kTooLarge,
                     "the command ran, but its reply does not fit in limits.max_message_size");
  }
  const std::uint64_t due = BeyondPrepaid(memory_bytes_ + memory) - BeyondPrepaid(memory_bytes_);
  std::optional<Charge> charge = due > 0 ? call.TryCharge(due) : Charge();
  if (!charge) {
    Refund(command);
    // OVERLOADED invites another try, which is safe only for a read.
    return MakeError(command.nature == Nature::kRead ? Reason::kOverloaded : Reason::kTooLarge,
                     "the command ran, but its reply does not fit in what is left of "
                     "limits.max_pending_bytes");
  }
  memory_bytes_ += memory;
  charge_.Absorb(*std::move(charge));
  return absl::OkStatus();
}

void Answer::Refund(const Command& command) {
  *command.allowance += static_cast<std::int64_t>(message_bytes_);
  charge_.Reset();
}

bool Answer::Take(CallContext& call, Command& command, const absl::Status& skipped, Reply& reply) {
  call.Keep(std::move(charge_));
  message_bytes_ = 0;
  memory_bytes_ = 0;
  const std::uint32_t position = replies_seen_++;
  if (position < RepliesBeforeLast(command)) {
    if (!reply.is_error() || first_refusal_) return false;
    const std::uint32_t multi_position = command.asking ? 1 : 0;
    if (position < multi_position) return false;  // The command's own reply will say more.
    multi_refused_ = position == multi_position;
    first_refusal_ = std::move(reply);
    return false;
  }
  command.progress = Command::Progress::kAnswered;
  command.status = skipped;
  command.reply = std::move(reply);
  if (command.leading_replies > 0) ConcludeTransaction(command);
  replies_seen_ = 0;
  return true;
}

void Answer::ConcludeTransaction(Command& command) {
  constexpr std::string_view kAborted = "EXECABORT Transaction discarded because of: ";
  std::optional<Reply> refusal = std::exchange(first_refusal_, std::nullopt);
  if (std::exchange(multi_refused_, false)) {
    command.status = MakeError(Reason::kOutcomeUnknown,
                               "Redis refused MULTI, so the commands may have run one by one: " +
                                   std::string(MessageOf(FromInnerError(refusal->text))));
  } else if (command.reply.is_error() && refusal) {
    command.reply = *std::move(refusal);  // Nothing ran, and this is why.
  } else if (command.reply.is_error() && command.reply.text.starts_with(kAborted)) {
    command.reply.text.erase(0, kAborted.size());
  }
}

}  // namespace cistern::redis
