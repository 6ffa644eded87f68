#include "cache/calls/loan.h"

#include <spdlog/fmt/fmt.h>

#include <array>
#include <utility>

#include "base/errors.h"
#include "cache/calls/results.h"
#include "cache/operations/checks.h"
#include "cache/operations/raw.h"
#include "redis/protocol/server_error.h"

namespace cistern::cache {

// One message of the stream.
struct Loan::Step {
  Step(std::shared_ptr<CallContext> call, const v1::BorrowRequest& request,
       v1::BorrowResponse& response, Done done)
      : batch(std::move(call)), request(request), response(response), done(std::move(done)) {}

  redis::CommandBatch batch;  // Of one command, or of none.
  const v1::BorrowRequest& request;
  v1::BorrowResponse& response;
  Done done;
  redis::Allowance allowance = 0;
  redis::CommandInfo::Scope scope = redis::CommandInfo::Scope::kAny;
  std::string known_error;  // What Redis would answer, if the table shows that it would refuse.
  TimePoint start = Now();
};

void Loan::Run(std::shared_ptr<CallContext> call, const v1::BorrowRequest& request,
               v1::BorrowResponse& response, Done done) {
  done = Counted(grant_, call, OperationKind::kBorrow, std::move(done));
  auto step = std::make_shared<Step>(std::move(call), request, response, std::move(done));
  if (absl::Status access = grant_->Require(Access::kRead, "Borrow"); !access.ok()) {
    return step->done(access);
  }
  if (request.args().empty()) {
    return session_ ? step->done(Invalid(*grant_, "args may be empty only in the first message"))
                    : Open(std::move(step));
  }
  WithCommandTable(
      *grant_, [&request](const auto& table) { return Knows(table, request.args()); },
      [self = shared_from_this(), step](TableOrError table) {
        const absl::Status status = table.ok() ? self->Encode(*step, **table) : table.status();
        if (!status.ok()) return step->done(status);
        self->session_ ? self->Send(step) : self->Open(step);
      });
}

absl::Status Loan::Encode(Step& step, const redis::CommandTable& table) const {
  step.allowance = static_cast<std::int64_t>(grant_->limits.max_message_size);
  step.batch.allowance = &step.allowance;
  const auto info = EncodeRaw(*grant_, table, step.request.args(), Venue::kBorrow, step.batch);
  if (info.ok()) {
    step.scope = info->scope;
    // EXEC changes nothing by itself, but its loss leaves the outcome of queued writes unknown.
    if (info->name == "EXEC" && !writes_.empty())
      step.batch.commands.front().nature = redis::Nature::kWrite;
    return absl::OkStatus();
  }
  if (ReasonOf(info.status()) != Reason::kRedisError) return info.status();
  // Such an error must abort an open transaction, so Redis gets a harmless mistake in its place.
  const std::string_view message = MessageOf(info.status());
  step.known_error = message.substr(message.find(": ") + 2);
  step.batch.Add(redis::Nature::kRead, redis::Args(), std::array<std::string_view, 1>{"GET"});
  return absl::OkStatus();
}

void Loan::Open(std::shared_ptr<Step> step) {
  const std::string& routing_key = step->request.routing_key();
  const redis::Args keys =
      step->batch.commands.empty() ? redis::Args() : step->batch.KeysOf(step->batch.commands[0]);
  has_routing_key_ = !routing_key.empty();
  slot_ = redis::SlotOf(routing_key.empty() && !keys.empty() ? keys.front() : routing_key);

  anywhere_ = routing_key.empty() && keys.empty();
  grant_->cache->client().router()->Await([self = shared_from_this(), step](const auto& topology) {
    if (topology->shards.empty()) return step->done(topology->error);
    self->OpenOn(topology, self->anywhere_ ? topology->shards.size() - 1 : 0, step);
  });
}

void Loan::OpenOn(const redis::Router::TopologyPtr& topology, std::size_t other_choices,
                  const std::shared_ptr<Step>& step) {
  const redis::Topology::Shard* shard =
      anywhere_ ? &topology->AnyShard() : topology->ShardOf(slot_);
  if (shard == nullptr) {
    return step->done(
        MakeError(Reason::kRedisNotReady,
                  fmt::format("cache {}: no node serves slot {}", grant_->cache->name(), slot_)));
  }
  redis::Session::Open(
      shard->primary, step->batch.call,
      [self = shared_from_this(), topology, shard, other_choices, step](auto session) {
        const std::string where = Describe(shard->primary->endpoint());
        if (!session.ok()) {
          self->grant_->cache->client().router()->Refresh();
          if (other_choices == 0 || ReasonOf(session.status()) != Reason::kRedisUnreachable) {
            return step->done(Annotate(session.status(), where));
          }
          shard->primary->health().Report(session.status());
          return self->OpenOn(topology, other_choices - 1, step);
        }
        self->session_ = *std::move(session);
        self->session_->OnLost([where, tell = std::move(self->on_lost_)](
                                   const auto& cause) mutable { tell(Annotate(cause, where)); });
        self->Send(step);
      });
}

void Loan::Send(std::shared_ptr<Step> step) {
  step->response.set_connection_id(session_->id());
  if (step->batch.commands.empty()) return step->done(absl::OkStatus());
  if (step->scope == redis::CommandInfo::Scope::kSession) session_->connection().dirty = true;
  if (step->scope == redis::CommandInfo::Scope::kPrivate) session_->connection().spent = true;
  writes_.Add(step->batch);
  session_->Run(
      redis::Exchange::Whole({step, &step->batch}, [self = shared_from_this(), step]() mutable {
        self->SettleWrites(*step);
        const absl::Status status = self->Conclude(*step);
        self.reset();  // If the stream ends now, the connection is back before the caller knows.
        step->done(status);
      }));
}

void Loan::SettleWrites(const Step& step) {
  const std::string& name = step.batch.name;
  if (name == "MULTI" && !step.batch.commands.front().reply.is_error()) in_transaction_ = true;
  if (name == "EXEC" || name == "DISCARD") in_transaction_ = false;
  if (!in_transaction_) writes_.Release();
}

absl::Status Loan::Conclude(Step& step) {
  redis::Command& command = step.batch.commands.front();
  step.batch.call->NoteRedisTime(step.start);
  const auto fail = [this](const absl::Status& status) {
    return Annotate(status, Describe(session_->node().endpoint()));
  };
  if (command.progress != redis::Command::Progress::kAnswered) {
    const absl::Status failure = redis::FailureOfUnanswered(command);
    const bool revoked = ReasonOf(command.status) == Reason::kLeaseRevoked;
    return fail(revoked ? MakeError(Reason::kLeaseRevoked, MessageOf(failure)) : failure);
  }
  if (!command.status.ok()) return fail(command.status);

  redis::Reply& reply = command.reply;
  if (reply.is_error() && !step.known_error.empty()) reply.text = std::move(step.known_error);
  if (reply.is_error() && redis::FirstWord(reply.text) == "READONLY") {
    session_->node().Reconnect();
    grant_->cache->client().router()->Refresh();
  }
  const auto redirect = reply.is_error() ? redis::ParseRedirect(reply.text) : std::nullopt;
  if (!redirect || !grant_->settings->deployment.cluster) {
    DecodeRaw(reply, *step.response.mutable_reply());
    const bool fits = step.response.ByteSizeLong() <= grant_->limits.max_message_size;
    return fits ? absl::OkStatus() : ReplyTooLarge(*grant_);
  }
  if (redirect->slot != slot_) {
    return fail(
        MakeError(Reason::kInvalidRequest,
                  has_routing_key_
                      ? "args: the key lives on another node than routing_key does; give them "
                        "one hash tag"
                      : "args: the key lives on another node than this stream's; set routing_key "
                        "in the first message, and give the stream's keys one hash tag"));
  }
  grant_->cache->client().router()->Refresh();
  return fail(
      MakeError(Reason::kLeaseRevoked, "the slot of the stream's key is moving to another node"));
}

}  // namespace cistern::cache
