#include "redis/routing/verdict.h"

#include <spdlog/fmt/fmt.h>

#include "base/errors.h"
#include "redis/io/exchange.h"
#include "redis/protocol/advice.h"

namespace cistern::redis {
namespace {

using Retry = Verdict::Retry;

Verdict::Blame BlameForUnanswered(const Command& command, Reason reason) {
  if (reason == Reason::kLeaseRevoked) return Verdict::Blame::kNone;
  if (reason != Reason::kTimeout || command.progress == Command::Progress::kSent) {
    return Verdict::Blame::kNode;
  }
  return command.progress == Command::Progress::kNoConnection ? Verdict::Blame::kPerhapsNode
                                                              : Verdict::Blame::kNone;
}

Verdict JudgeUnanswered(const Command& command, bool blocks) {
  const Reason reason = ReasonOf(command.status);
  const bool sent = command.progress == Command::Progress::kSent;
  Verdict verdict{.failure = FailureOfUnanswered(command)};
  if (reason == Reason::kShuttingDown || reason == Reason::kPoolExhausted ||
      reason == Reason::kPoolSuspended) {
    return verdict;
  }
  verdict.doubts_topology = true;
  verdict.blame = BlameForUnanswered(command, reason);
  if (sent && command.nature != Nature::kRead) return verdict;
  if (reason == Reason::kLeaseRevoked) {
    verdict.failure = WithReason(command.status, Reason::kRedisUnreachable);
  }
  // Its time would start again, and XREAD from `$` would skip what was added meanwhile.
  if (sent && blocks) return verdict;
  const bool stalled =
      command.progress == Command::Progress::kNoConnection || (sent && reason == Reason::kTimeout);
  verdict.retry = stalled ? Retry::kElsewhere : Retry::kLater;
  return verdict;
}

Verdict JudgeRedirect(const Command& command, std::optional<Slot> slot) {
  const std::string_view error = command.reply.text;
  std::optional<Redirect> redirect = ParseRedirect(error);
  // A script can return any error, but Redis checks the slot of its keys before it starts.
  if (command.nature == Nature::kScript &&
      (!redirect || command.key_count == 0 || redirect->slot != slot)) {
    return {.failure = FromInnerError(error)};
  }
  if (!slot) {
    return {.failure = MakeError(Reason::kRedisError,
                                 "this is a node of a Redis Cluster: list it under the cache's "
                                 "cluster.nodes")};
  }
  return {.failure = MakeError(Reason::kRedisNotReady,
                               fmt::format("slot {} is changing owner, and the nodes do not yet "
                                           "agree on the new one",
                                           redirect ? redirect->slot : *slot)),
          .retry = redirect ? Retry::kRedirected : Retry::kLater,
          .redirect = redirect,
          .doubts_topology = !redirect || !redirect->ask};
}

Verdict JudgeErrorReply(const Command& command, std::optional<Slot> slot) {
  const std::string_view error = command.reply.text;
  const std::string_view word = FirstWord(error);
  if (word == "MOVED" || word == "ASK") return JudgeRedirect(command, slot);
  Verdict verdict{.doubts_topology = word == "READONLY" || word == "CLUSTERDOWN" ||
                                     word == "UNBLOCKED" || word == "MASTERDOWN" ||
                                     word == "NOREPLICAS",
                  .node_is_read_only = word == "READONLY"};
  if (command.nature == Nature::kScript) {
    verdict.failure = FromInnerError(error);
    return verdict;
  }
  verdict.failure = FromServerError(error);
  if (ReasonOf(verdict.failure) == Reason::kRedisNotReady) {
    verdict.retry = Retry::kLater;
    verdict.blame = Verdict::Blame::kNode;
  }
  if (ReasonOf(verdict.failure) != Reason::kRedisError) {
    verdict.failure = WithAdvice(verdict.failure);
  }
  return verdict;
}

// Whether Redis may have acted on a command that failed with `failure`, and is not tried again.
bool MayHaveRunBeforeFailing(const Command& command, const absl::Status& failure) {
  if (command.progress != Command::Progress::kAnswered) {
    return command.progress == Command::Progress::kSent;
  }
  // The connection keeps a transaction back if MULTI is denied. Otherwise the reply was dropped.
  if (!command.status.ok()) return ReasonOf(failure) != Reason::kRedisError;
  // Redis denies a command before it looks at the keys, so even where the others get a redirect.
  return command.nature == Nature::kScript || !IsDeniedCommand(failure);
}

}  // namespace

Verdict Judge(const Command& command, std::optional<Slot> slot, bool blocks) {
  const bool answered = command.progress == Command::Progress::kAnswered;
  Verdict verdict = !answered             ? JudgeUnanswered(command, blocks)
                    : command.status.ok() ? JudgeErrorReply(command, slot)
                                          : Verdict{.failure = command.status};
  verdict.may_have_run =
      verdict.retry == Retry::kNever && MayHaveRunBeforeFailing(command, verdict.failure);
  // Redis's own error leaves nothing changed, but a script's may follow its writes.
  const bool refused = answered && command.status.ok() && command.nature != Nature::kScript;
  if (verdict.may_have_run && command.nature != Nature::kRead && !refused) {
    verdict.failure = WithMayHaveApplied(verdict.failure);
  }
  return verdict;
}

}  // namespace cistern::redis
