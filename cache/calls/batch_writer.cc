#include "cache/calls/batch_writer.h"

#include <cstddef>
#include <utility>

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
    if (!plan.Decode(section, entry, observer, write)) {
      v1::Result result;
      SetError(entry.read.failure, result);
      response.AddResult(v1::Result::kErrorFieldNumber, result.error());
      summary.set_failed_count(summary.failed_count() + 1);
    } else if (entry.operation.row->is_get()) {
      response.AddValue(EncodedResponse::Of::kBatch, std::move(entry.read.value));
    }
  }
  response.Merge(summary);
}

void FitResults(const BatchPlan& plan, BatchPlan::Section& section, EncodedResponse& response) {
  const std::size_t limit = plan.grant().limits.max_message_size;
  if (response.size() <= limit) return;
  v1::BatchResponse fitted = response.TakeBatchResponse();
  Fit(fitted, limit, [&](std::size_t index) {
    BatchPlan::Entry& entry = section.entries[index];
    return entry.read.failure = plan.LostResponse(section, entry);
  });
  response.Merge(fitted);
}

}  // namespace

absl::Status WriteUnaryResponse(BatchPlan& plan, BatchPlan::Section& section, Observer& observer,
                                EncodedResponse& response) {
  BatchPlan::Entry& entry = section.entries.front();
  const auto write = [&](const google::protobuf::Message& content) { response.Merge(content); };
  if (!plan.Decode(section, entry, observer, write)) return entry.read.failure;
  if (entry.operation.row->is_get()) {
    response.AddValue(EncodedResponse::Of::kGet, std::move(entry.read.value));
  }
  const bool fits = response.size() <= plan.grant().limits.max_message_size;
  return fits ? absl::OkStatus() : plan.LostResponse(section, entry);
}

absl::Status WriteBatchResponse(BatchPlan& plan, BatchPlan::Section& section, Observer& observer,
                                EncodedResponse& response) {
  if (section.failure.ok()) {
    WriteResults(plan, section, observer, response);
    FitResults(plan, section, response);
  }
  observer.BatchBegan();
  for (const BatchPlan::Entry& entry : section.entries) {
    observer.OperationEnded(entry.operation.kind(),
                            section.failure.ok() ? entry.read.failure : section.failure);
  }
  return section.failure;
}

}  // namespace cistern::cache
