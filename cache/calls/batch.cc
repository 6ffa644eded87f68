#include "cache/calls/batch.h"

#include <cstddef>
#include <string_view>
#include <utility>

#include "cache/calls/batch_plan.h"
#include "cache/calls/batch_writer.h"
#include "cache/wire/results.h"

namespace cistern::cache {
namespace {

void AddSection(BatchPlan& plan, const SkimmedBatch& request) {
  request.ForEach([&](std::string_view key) { plan.AddPlainGet(key); },
                  [&](const v1::Operation& operation) { plan.Add(Operation::Of(operation)); });
  plan.EndSection(request.fields().atomic() ? Venue::kAtomicBatch : Venue::kBatch);
}

}  // namespace

void RunOperation(Job& job, const Operation& operation, EncodedResponse& response, Done done) {
  const auto plan = std::make_shared<BatchPlan>(job.grant, job.call, 1, 1);
  plan->Add(operation);
  plan->EndSection(Venue::kUnary);
  BatchPlan::Run(plan, [&job, &response, done = std::move(done)](BatchPlan& ran) mutable {
    done(WriteUnaryResponse(ran, ran.sections().front(), job.observer, response));
  });
}

void RunBatch(Job& job, const SkimmedBatch& request, EncodedResponse& response, Done done) {
  const auto plan = std::make_shared<BatchPlan>(job.grant, job.call, 1, request.size());
  AddSection(*plan, request);
  BatchPlan::Run(plan, [&job, &response, done = std::move(done)](BatchPlan& ran) mutable {
    done(WriteBatchResponse(ran, ran.sections().front(), job.observer, response));
  });
}

void RunRound(std::shared_ptr<CallContext> round, std::span<const StreamMessage> messages,
              Done done) {
  const Job& first = *messages.front().job;
  round->caller = first.call->caller;
  round->account = first.call->account;
  std::size_t operations = 0;
  for (const StreamMessage& message : messages) operations += message.request->size();
  const auto plan =
      std::make_shared<BatchPlan>(first.grant, std::move(round), messages.size(), operations);
  for (const StreamMessage& message : messages) AddSection(*plan, *message.request);

  BatchPlan::Run(plan, [messages, done = std::move(done)](BatchPlan& ran) mutable {
    for (std::size_t i = 0; i < messages.size(); ++i) {
      const auto& [job, request, response] = messages[i];
      job->call->ShareFateOf(ran.call());
      const absl::Status whole =
          WriteBatchResponse(ran, ran.sections()[i], job->observer, *response);
      if (whole.ok()) continue;
      response->Merge(FailWhole(request->size(), whole, ran.grant().limits.max_message_size));
    }
    done(absl::OkStatus());
  });
}

void ObserveAbandoned(Job& job, const SkimmedBatch& request, const absl::Status& why) {
  job.observer.BatchBegan();
  const auto observe = [&](const Operation& ended) {
    job.observer.OperationEnded(ended.kind(), why);
  };
  request.ForEach([&](std::string_view key) { observe(Operation::PlainGet(key)); },
                  [&](const v1::Operation& operation) { observe(Operation::Of(operation)); });
}

}  // namespace cistern::cache
