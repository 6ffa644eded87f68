#include <cstddef>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "cistern/client/client.h"
#include "clients/cpp/src/errors.h"
#include "clients/cpp/src/session.h"

namespace cistern::client {
namespace {

// The operations of a batch that has been sent.
class Steps {
 public:
  explicit Steps(std::vector<internal::CallPtr> calls) : calls_(std::move(calls)) {}

  absl::StatusOr<std::size_t> ShareOut(internal::Answer& answer) {
    const auto response = std::make_shared<v1::BatchResponse>(answer.As<v1::BatchResponse>());
    std::optional<v1::Error> first;
    bool applied = false;
    int index = 0;
    for (const auto& call : calls_) {
      v1::Result& result = *response->mutable_results(index++);
      applied = applied || (result.has_error() ? result.error().may_have_applied() : call->writes);
      if (result.has_error() && !first) first = result.error();
      call->answer.result = {response, &result};
      call->done(internal::StatusOf(result), call->answer);
    }
    if (!first) return calls_.size();
    first->set_may_have_applied(applied);
    return internal::StatusOf(*first);
  }

 private:
  std::vector<internal::CallPtr> calls_;
};

}  // namespace

Request<std::size_t> Client::Atomic(Batch batch) {
  internal::Draft draft(*session_);
  internal::Call& whole = draft.call();
  for (const auto& call : batch.calls_) {
    if (!call->method.empty()) {
      whole.status = internal::Failure(
          "INVALID_REQUEST", "GetMany, DeleteMany and blocking commands cannot be in a batch");
    }
    if (call->timeout) {
      whole.status = internal::Failure(
          "INVALID_REQUEST", "Within() is for a whole batch, not for one of its operations");
    }
    whole.request += call->request;
    whole.keys.insert(whole.keys.end(), call->keys.begin(), call->keys.end());
    whole.writes = whole.writes || call->writes;
  }
  v1::BatchRequest atomic;
  atomic.set_atomic(true);
  return draft.MakeAlone<std::size_t>(
      "Batch", atomic, whole.writes ? internal::kWrites : internal::kReads,
      [steps = Steps(std::move(batch.calls_))](internal::Answer& answer) mutable {
        return steps.ShareOut(answer);
      });
}

}  // namespace cistern::client
