#include "cache/calls/batch.h"

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/fixed_array.h"
#include "absl/container/inlined_vector.h"
#include "base/errors.h"
#include "cache/calls/lookup_tally.h"
#include "cache/calls/results.h"
#include "cache/claims/drop_claim.h"
#include "cache/near/near_reads.h"
#include "cache/operations/checks.h"
#include "cache/operations/raw.h"
#include "cache/operations/typed.h"

namespace cistern::cache {
namespace {

OperationKind KindOf(const v1::Operation& operation) {
  const int field = operation.kind_case();
  return field == 0 ? OperationKind::kBatch : static_cast<OperationKind>(field - 1);
}

bool OnlyReads(const v1::Operation& operation) {
  return operation.has_get() || operation.has_exists() || operation.has_get_ttl();
}

// Null unless the operation deletes a key.
const std::string* DeletedKey(const v1::Operation& operation) {
  if (operation.has_delete_()) return &operation.delete_().key();
  return operation.has_get_and_delete() ? &operation.get_and_delete().key() : nullptr;
}

// REQUIRES: `result` has a kind.
const google::protobuf::Message& ResponseIn(const v1::Result& result) {
  const auto* field = v1::Result::GetDescriptor()->FindFieldByNumber(result.kind_case());
  return v1::Result::GetReflection()->GetMessage(result, field);
}

absl::Status AdmitOperations(const Grant& grant, CallContext& call, std::size_t count) {
  absl::Status status = AdmitItems(grant, call, count, "operations");
  const std::size_t most = MostResults(grant.limits.max_message_size);
  if (!status.ok() || count <= most) return status;
  return MakeError(Reason::kTooLarge,
                   fmt::format("cache {}: operations has {} items, and limits.max_message_size "
                               "has room for the results of {}",
                               grant.cache->name(), count, most));
}

// One or more messages' operations, from their checks to their results, as one batch of commands.
class BatchRun : public std::enable_shared_from_this<BatchRun> {
 public:
  // The operations of one message.
  struct Section {
    const SkimmedBatch* request = nullptr;  // Null for a unary call.
    EncodedResponse* response = nullptr;
    absl::Status failure;  // Of the section as a whole.
    redis::Allowance allowance = 0;
    std::size_t first_step = 0;
    std::size_t end_step = 0;
    std::size_t transaction = 0;  // The command's index, if the section is atomic.

    bool atomic() const { return request != nullptr && request->atomic(); }
  };

  // With `in_stream`, a section's failure goes into its results and not to `done`.
  BatchRun(GrantPtr grant, std::shared_ptr<CallContext> call, std::size_t sections, bool in_stream,
           Done done)
      : grant_(std::move(grant)),
        batch_(std::move(call)),
        sections_(sections),
        in_stream_(in_stream),
        done_(std::move(done)) {}

  void StartUnary(const v1::Operation& operation, EncodedResponse& response) {
    steps_.emplace_back(operation, operation.get().key());
    sections_.front().response = &response;
    sections_.front().end_step = 1;
    Start();
  }

  void StartMessages(std::span<const StreamMessage> messages) {
    std::size_t total = 0;
    for (const StreamMessage& message : messages) total += message.request->size();
    steps_.reserve(total);
    for (std::size_t i = 0; i < messages.size(); ++i) {
      Section& section = sections_[i];
      section.request = messages[i].request;
      section.response = messages[i].response;
      section.failure = AdmitOperations(*grant_, *batch_.call, section.request->size());
      if (!section.failure.ok()) {
        grant_->counters->Count(OperationKind::kBatch, Outcome(section.failure));
        continue;
      }
      section.first_step = steps_.size();
      section.request->ForEach([this](const v1::Operation& operation, std::string_view key) {
        steps_.emplace_back(operation, key);
      });
      section.end_step = steps_.size();
    }
    Start();
  }

 private:
  // All but a Get use only the `failure` of their KeyRead.
  struct Step : KeyRead {
    Step(const v1::Operation& operation, std::string_view get_key) : operation(&operation) {
      key = get_key;
    }

    const v1::Operation* operation;
    // Its replies: among the batch's commands or, in an atomic section, in EXEC's array.
    // There are none for a Get that NearReads answers.
    std::uint32_t first_reply = 0;
    std::uint32_t end_reply = 0;
    std::optional<std::uint32_t> claim_drop;  // The command's index.
  };

  std::span<Step> StepsOf(const Section& section) {
    return std::span(steps_).subspan(section.first_step, section.end_step - section.first_step);
  }

  void Start() {
    const auto is_raw = [](const Step& step) { return step.operation->has_execute(); };
    if (grant_->access == Access::kNone || std::ranges::none_of(steps_, is_raw)) return Send();
    WithCommandTable(
        *grant_,
        [this](const redis::CommandTable& table) {
          return std::ranges::all_of(steps_, [&](const Step& step) {
            return Knows(table, step.operation->execute().args());
          });
        },
        [self = shared_from_this()](TableOrError table) {
          self->table_ = std::move(table);
          self->Send();
        });
  }

  void Send() {
    const auto self = shared_from_this();
    std::shared_ptr<NearReads> near;
    if (grant_->cache->near() != nullptr) {
      near = std::make_shared<NearReads>(
          *grant_, std::shared_ptr<redis::CommandBatch>(self, &batch_),
          std::ranges::all_of(steps_, [](const Step& step) { return OnlyReads(*step.operation); }));
    } else {
      batch_.Reserve(steps_.size());
    }
    for (Section& section : sections_) {
      section.allowance = static_cast<std::int64_t>(grant_->limits.max_message_size);
      batch_.allowance = &section.allowance;
      section.atomic() ? EncodeAtomic(section) : EncodeEach(section, near.get());
    }
    const auto finish = [self] { self->Finish(); };
    if (near == nullptr) return grant_->cache->Send({self, &batch_}, finish);
    near->Send(finish);
  }

  // Gets that come together are looked up together. `near` may be null.
  void EncodeEach(const Section& section, NearReads* near) {
    const Venue venue = section.request == nullptr ? Venue::kUnary : Venue::kBatch;
    absl::InlinedVector<KeyRead*, Store::kKeysAtOnce> gets;
    for (Step& step : StepsOf(section)) {
      if (near != nullptr && MayReadNear(step)) {
        gets.push_back(&step);
        continue;
      }
      if (!gets.empty()) near->Get(std::exchange(gets, {}));
      EncodeAlone(step, venue);
    }
    if (!gets.empty()) near->Get(gets);
  }

  // A Get that breaks a rule goes the usual way, which says what is wrong with it.
  bool MayReadNear(const Step& step) const {
    const v1::GetRequest& get = step.operation->get();
    return !step.key.empty() && !get.bypass_near_cache() && grant_->access >= Access::kRead &&
           (get.cache().empty() || get.cache() == grant_->cache->name());
  }

  void EncodeAlone(Step& step, Venue venue) {
    step.first_reply = batch_.commands.size();
    step.failure = Encode(step, venue);
    if (step.failure.ok()) step.first_reply += DropClaims({&step, 1});
    step.end_reply = batch_.commands.size();
  }

  // Drops the claims on the keys that `steps` delete, ahead of the batch's last command, which
  // deletes them. So a refused operation drops none, and NOPERM on one aborts no transaction.
  // Returns how many commands that added.
  std::size_t DropClaims(std::span<Step> steps) {
    const std::size_t before = batch_.commands.size();
    for (Step& step : steps) {
      const std::string* key = DeletedKey(*step.operation);
      if (key == nullptr) continue;
      AddClaimDrop(*key, batch_);
      std::iter_swap(batch_.commands.rbegin(), batch_.commands.rbegin() + 1);
      step.claim_drop = batch_.commands.size() - 2;
    }
    return batch_.commands.size() - before;
  }

  void EncodeAtomic(Section& section) {
    const std::span<Step> steps = StepsOf(section);
    if (steps.empty()) return;
    batch_.BeginTransaction();
    const auto replies_so_far = [this] { return batch_.commands.back().leading_replies - 1; };
    for (Step& step : steps) {
      step.first_reply = replies_so_far();
      if (absl::Status status = Encode(step, Venue::kAtomicBatch); !status.ok()) {
        section.failure = Annotate(status, fmt::format("operations[{}]", &step - steps.data()));
        return batch_.Truncate(batch_.commands.size() - 1);
      }
      step.end_reply = replies_so_far();
    }
    section.transaction = batch_.CommitTransaction();
    section.transaction += DropClaims(steps);
  }

  absl::Status Encode(const Step& step, Venue venue) {
    const v1::Operation& operation = *step.operation;
    if (!operation.has_execute()) return EncodeTyped(*grant_, operation, step.key, batch_);
    const v1::ExecuteRequest& execute = operation.execute();
    absl::Status status = grant_->Require(Access::kRead, "Execute");
    status.Update(CheckSameCache(*grant_, execute.cache()));
    if (execute.args().empty()) status.Update(Invalid(*grant_, "args must not be empty"));
    status.Update(table_.status());
    if (!status.ok()) return status;
    return EncodeRaw(*grant_, **table_, execute.args(), venue, batch_).status();
  }

  void Finish() {
    {
      LookupTally lookups(*grant_->cache);
      for (Section& section : sections_) {
        section.request == nullptr ? AnswerUnary(section, lookups) : AnswerBatch(section, lookups);
      }
    }
    Count();
    const Section& only = sections_.front();
    done_(in_stream_                ? absl::OkStatus()
          : only.request != nullptr ? only.failure
                                    : steps_[0].failure);
  }

  void AnswerUnary(const Section& section, LookupTally& lookups) {
    Step& step = steps_.front();
    v1::Result result;
    if (!Settle(step, nullptr, result, lookups)) return;
    if (step.operation->has_get()) {
      section.response->AddValue(EncodedResponse::Of::kGet, std::move(step.value));
    } else {
      section.response->Merge(ResponseIn(result));
    }
    if (section.response->size() > limit()) step.failure = ReplyTooLarge(*grant_);
  }

  void AnswerBatch(Section& section, LookupTally& lookups) {
    const std::span<Step> steps = StepsOf(section);
    EncodedResponse& response = *section.response;
    redis::Reply* transaction = TransactionOf(section);
    if (!section.failure.ok()) {
      for (Step& step : steps) step.failure = section.failure;
      if (in_stream_) response.Merge(FailWhole(section.request->size(), section.failure, limit()));
      return;
    }

    response.Expect(limit() - section.allowance + steps.size() * kBareResultBytes);
    v1::Result result;
    v1::BatchResponse summary;
    for (Step& step : steps) {
      if (!Settle(step, transaction, result, lookups)) {
        SetError(step.failure, result);
        summary.set_failed_count(summary.failed_count() + 1);
      } else if (step.operation->has_get()) {
        response.AddValue(EncodedResponse::Of::kBatch, std::move(step.value));
        continue;
      }
      response.AddResult(result);
      result.Clear();
    }
    response.Merge(summary);
    if (response.size() <= limit()) return;

    v1::BatchResponse fitted = response.TakeBatchResponse();
    Fit(*grant_, fitted);
    response.Merge(fitted);
    for (int i = 0; i < fitted.results_size(); ++i) {
      if (fitted.results(i).has_error()) steps[i].failure.Update(ReplyTooLarge(*grant_));
    }
  }

  // EXEC's reply, if the section is atomic and was sent. Fails the section if that is no good.
  redis::Reply* TransactionOf(Section& section) {
    const std::span<Step> steps = StepsOf(section);
    if (!section.atomic() || !section.failure.ok() || steps.empty()) return nullptr;
    redis::Command& command = batch_.commands[section.transaction];
    section.failure = command.status;
    if (command.status.ok() && command.reply.items.size() != steps.back().end_reply) {
      section.failure = UnexpectedReply(*grant_);
    }
    return &command.reply;
  }

  // Whether the step succeeded. If so, a Get has its value, and any other has filled `result`.
  bool Settle(Step& step, redis::Reply* transaction, v1::Result& result, LookupTally& lookups) {
    if (step.failure.ok() && step.end_reply > 0) step.failure = Decode(step, transaction, result);
    if (step.claim_drop) step.failure.Update(OutcomeOfClaimDrop(batch_.commands[*step.claim_drop]));
    if (!step.failure.ok()) return false;
    if (step.operation->has_get()) lookups.Add(step);
    return true;
  }

  absl::Status Decode(Step& step, redis::Reply* transaction, v1::Result& result) {
    absl::InlinedVector<redis::Reply*, 2> replies;
    // From the back, since the last command is the one that writes.
    for (std::uint32_t i = step.end_reply; i-- > step.first_reply;) {
      if (transaction == nullptr && !batch_.commands[i].status.ok()) {
        return batch_.commands[i].status;
      }
      redis::Reply& reply =
          transaction != nullptr ? transaction->items[i] : batch_.commands[i].reply;
      if (reply.is_error()) return InnerError(*grant_, reply);
      replies.insert(replies.begin(), &reply);
      if (i > step.first_reply && IsSettledBy(*step.operation, reply)) break;
    }
    if (step.operation->has_get()) {
      return step.value.Take(*replies.front()) ? absl::OkStatus() : UnexpectedReply(*grant_);
    }
    if (!step.operation->has_execute())
      return DecodeTyped(*grant_, *step.operation, replies, start_, result);
    DecodeRaw(*replies.front(), *result.mutable_execute()->mutable_reply());
    return absl::OkStatus();
  }

  // Sums first, so that a batch costs the shared counters a few writes and not one an operation.
  void Count() {
    const Departure departure = batch_.call->departure();
    const bool waits = batch_.call->waits_on_purpose;
    std::array<std::uint32_t, kOperationNames.size()> succeeded{};
    for (const Step& step : steps_) {
      if (step.failure.ok()) {
        ++succeeded[static_cast<std::size_t>(KindOf(*step.operation))];
      } else {
        grant_->counters->Count(KindOf(*step.operation), Outcome(step.failure, departure, waits));
      }
    }
    for (std::size_t kind = 0; kind < succeeded.size(); ++kind) {
      if (succeeded[kind] == 0) continue;
      grant_->counters->Count(static_cast<OperationKind>(kind),
                              Outcome(absl::OkStatus(), departure, waits), succeeded[kind]);
    }
  }

  std::size_t limit() const { return grant_->limits.max_message_size; }

  const GrantPtr grant_;
  redis::CommandBatch batch_;
  absl::FixedArray<Section, 1> sections_;
  absl::InlinedVector<Step, 1> steps_;
  TableOrError table_ = TableOrError::value_type();
  const TimePoint start_ = Now();
  const bool in_stream_;
  Done done_;
};

}  // namespace

void RunOperation(GrantPtr grant, std::shared_ptr<CallContext> call, const v1::Operation& operation,
                  EncodedResponse& response, Done done) {
  std::make_shared<BatchRun>(std::move(grant), std::move(call), 1, false, std::move(done))
      ->StartUnary(operation, response);
}

void RunBatch(GrantPtr grant, std::shared_ptr<CallContext> call, const SkimmedBatch& request,
              EncodedResponse& response, Done done) {
  const StreamMessage message{&request, &response};
  std::make_shared<BatchRun>(std::move(grant), std::move(call), 1, false, std::move(done))
      ->StartMessages({&message, 1});
}

void RunRound(GrantPtr grant, std::shared_ptr<CallContext> call,
              std::span<const StreamMessage> messages, Done done) {
  if (messages.empty()) return done(absl::OkStatus());
  std::make_shared<BatchRun>(std::move(grant), std::move(call), messages.size(), true,
                             std::move(done))
      ->StartMessages(messages);
}

void CountAbandoned(const Grant& grant, const SkimmedBatch& request, Departure departure) {
  const Outcome outcome(absl::OkStatus(), departure);
  request.ForEach([&](const v1::Operation& operation, std::string_view /*key*/) {
    grant.counters->Count(KindOf(operation), outcome);
  });
}

}  // namespace cistern::cache
