#ifndef CISTERN_REDIS_IO_EXCHANGE_H_
#define CISTERN_REDIS_IO_EXCHANGE_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "absl/functional/any_invocable.h"
#include "base/errors.h"
#include "redis/protocol/command_batch.h"

namespace cistern::redis {

inline absl::Status NeverSent() {
  return MakeError(Reason::kTimeout, "the call ended before the command was sent");
}

// What the caller is told of a command that got no reply: a write that was sent may have run.
inline absl::Status FailureOfUnanswered(const Command& command) {
  if (command.progress != Command::Progress::kSent || command.nature == Nature::kRead) {
    return command.status;
  }
  return Restate(command.status, Reason::kOutcomeUnknown,
                 "the command was sent, and may or may not have run: " +
                     std::string(MessageOf(command.status)));
}

struct Exchange;

// Holds a connection on behalf of the exchanges that it sends, and hears when each ends.
class Carrier {
 public:
  virtual ~Carrier() = default;

  virtual void OnEnded(const Exchange& exchange) = 0;
};

// The part of a batch that goes down one connection, in order.
struct Exchange {
  using Indices = absl::InlinedVector<std::uint32_t, 4>;

  // An exchange of every command of `batch`.
  static Exchange Whole(std::shared_ptr<CommandBatch> batch, absl::AnyInvocable<void()> done) {
    Indices indices(batch->commands.size());
    for (std::uint32_t i = 0; i < indices.size(); ++i) indices[i] = i;
    return {std::move(batch), std::move(indices), std::move(done)};
  }

  Command& at(std::size_t position) const { return batch->commands[indices[position]]; }

  // Starts to load a command that is due soon after `position`. One node's commands are scattered
  // over a cluster's batch, where the processor cannot foresee them.
  void LookAhead(std::size_t position) const {
    constexpr std::size_t kDistance = 6;
    if (position + kDistance >= indices.size()) return;
    const Command& command = at(position + kDistance);
    __builtin_prefetch(&command.status, 1);
    __builtin_prefetch(&command.progress, 1);
    __builtin_prefetch(static_cast<const void*>(&command.allowance), 1);
  }

  // Ends an exchange of which nothing was sent.
  void Fail(const absl::Status& status, Command::Progress progress) {
    for (std::size_t i = 0; i < indices.size(); ++i) {
      at(i).status = status;
      at(i).progress = progress;
    }
    End();
  }

  void End() {
    if (carrier) std::exchange(carrier, nullptr)->OnEnded(*this);
    done();
  }

  std::shared_ptr<CommandBatch> batch;
  Indices indices;  // Never empty.
  // Runs once, when each command has its `progress`, and a reply or a status that is not OK.
  absl::AnyInvocable<void()> done;

  // Set on the way through a pipeline.
  std::shared_ptr<Carrier> carrier;
  std::size_t wire_bytes = 0;
};

}  // namespace cistern::redis

#endif  // CISTERN_REDIS_IO_EXCHANGE_H_
