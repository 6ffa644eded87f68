#include "cache/calls/batch_writer.h"

#include <cstddef>
#include <utility>

#include "cache/operations/checks.h"
#include "cache/wire/results.h"

namespace cistern::cache {
namespace {

void WriteResults(BatchPlan& plan, BatchPlan::Section& section, Observer& observer,
                  EncodedResponse& response) {
  const std::size_t reply_bytes = plan.grant().limits.max_message_size - section.allowance;
  response.Expect(reply_bytes + section.entries.size() * kBareResultBytes);
  v1::BatchResponse summary;
  for (BatchPlan::Entry& entry : section.entries) {
    const auto write = [&](const google::protobuf::Message& content) {
      response.AddResult(entry.operation.row->result_field, content);
    };
    if (!plan.Decode(section, entry, write)) {
      v1::Result result;
      SetError(entry.read.failure, result);
      response.AddResult(v1::Result::kErrorFieldNumber, result.error());
      summary.set_failed_count(summary.failed_count() + 1);
    } else if (entry.operation.row->looks_up()) {
      observer.LookedUp(entry.read);
      response.AddValue(EncodedResponse::Of::kBatch, std::move(entry.read.value));
    }
  }
  response.Merge(summary);
}

void FitResults(const Grant& grant, BatchPlan::Section& section, EncodedResponse& response) {
  if (response.size() <= grant.limits.max_message_size) return;
  const absl::Status too_large = ReplyTooLarge(grant);
  v1::BatchResponse fitted = response.TakeBatchResponse();
  Fit(fitted, grant.limits.max_message_size, too_large);
  response.Merge(fitted);
  for (int i = 0; i < fitted.results_size(); ++i) {
    if (fitted.results(i).has_error()) section.entries[i].read.failure.Update(too_large);
  }
}

}  // namespace

absl::Status WriteUnaryResponse(BatchPlan& plan, BatchPlan::Section& section, Observer& observer,
                                EncodedResponse& response) {
  BatchPlan::Entry& entry = section.entries.front();
  const auto write = [&](const google::protobuf::Message& content) { response.Merge(content); };
  if (!plan.Decode(section, entry, write)) return entry.read.failure;
  if (entry.operation.row->looks_up()) {
    observer.LookedUp(entry.read);
    response.AddValue(EncodedResponse::Of::kGet, std::move(entry.read.value));
  }
  const bool fits = response.size() <= plan.grant().limits.max_message_size;
  return fits ? absl::OkStatus() : ReplyTooLarge(plan.grant());
}

absl::Status WriteBatchResponse(BatchPlan& plan, BatchPlan::Section& section, Observer& observer,
                                EncodedResponse& response) {
  if (section.failure.ok()) {
    WriteResults(plan, section, observer, response);
    FitResults(plan.grant(), section, response);
  }
  observer.BatchBegan();
  for (const BatchPlan::Entry& entry : section.entries) {
    observer.OperationEnded(entry.operation.kind(),
                            section.failure.ok() ? entry.read.failure : section.failure);
  }
  return section.failure;
}

}  // namespace cistern::cache
