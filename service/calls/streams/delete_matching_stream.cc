#include <cstdint>
#include <memory>
#include <optional>
#include <utility>

#include "cache/calls/pattern_deleter.h"
#include "cache/jobs/admission.h"
#include "service/calls/streams/cache_stream.h"
#include "service/calls/streams/streams.h"

namespace cistern::service {
namespace {

// Takes one step of the deletion at a time, each as a job. The work does not wait for the caller to
// read: a count is left out while an earlier one is unsent.
class DeleteMatchingStream final : public CacheStream {
 public:
  using CacheStream::CacheStream;

  void OnRequest(const rpc::Payload& payload) override {
    google::protobuf::Arena arena;
    auto& request = rpc::NewMessage<v1::DeleteMatchingRequest>(arena);
    Reception reception = backend().Receive(Arrived(payload, kind_), request);
    if (!reception.refusal.ok()) return stream().Finish(reception.refusal);
    grant_ = reception.job->grant;
    if (const absl::Status refusal = cache::PatternDeleter::Check(*grant_, request);
        !refusal.ok()) {
      Observe(*reception.job, refusal, 0);
      return stream().Finish(refusal);
    }
    whole_.emplace(*std::move(reception.job));
    deleter_.emplace(grant_, request.match());
    TakeStep();
  }

  void OnWake() override {
    if (!outcome_.ok() || deleter_->finished()) return Conclude(outcome_);
    if (deleter_->deleted_count() != reported_ && stream().unsent_bytes() == 0) Report();
    if (draining_) return Conclude(rpc::ShuttingDown());
    const absl::Status allowed = backend().directory.Get()->CheckStillAllowed(
        stream(), grant_->cache->name(), cache::Access::kWrite);
    if (!allowed.ok()) return Conclude(allowed);
    if (!MustWaitForRoom(*grant_)) TakeStep();
  }

  void OnDrain() override {
    draining_ = true;
    if (!deleter_) CacheStream::OnDrain();
  }

  void OnEnd() override {
    CacheStream::OnEnd();
    if (!whole_) return;
    whole_->call->Abandon(stream().departure());
    Observe(*whole_, absl::OkStatus(), 0);
  }

 private:
  void TakeStep() {
    const cache::Job job(grant_, stream().NewContext(), kind_, Now(), 0);
    const absl::Status admitted = cache::Admit(job, {.invited = true});
    if (!admitted.ok()) return Conclude(admitted);
    deleter_->Step(job.call, BeginWork(job.call, [this](const absl::Status& outcome) {
                     outcome_ = outcome;
                     stream().WakeAfter(outcome.ok() ? deleter_->pause() : Duration::zero());
                   }));
  }

  void Report() {
    v1::DeleteMatchingResponse progress;
    progress.set_deleted_count(reported_ = deleter_->deleted_count());
    stream().Write(progress);
  }

  void Conclude(const absl::Status& outcome) {
    const absl::Status status = deleter_->Interruption(outcome);
    if (deleter_->deleted_count() != reported_ || (status.ok() && reported_ == 0)) Report();
    Observe(*whole_, status, 0);
    whole_.reset();
    stream().Finish(status);
  }

  const cache::OperationKind kind_ = cache::OperationKind::Named("DeleteMatching");
  cache::GrantPtr grant_;
  std::optional<cache::Job> whole_;  // The call counts as one operation, when it ends.
  std::optional<cache::PatternDeleter> deleter_;
  absl::Status outcome_;  // Of the last step.
  std::int64_t reported_ = 0;
  bool draining_ = false;
};

}  // namespace

rpc::StreamFactory DeleteMatchingStreams(Backend& backend) {
  return rpc::StreamsOf<DeleteMatchingStream>(backend);
}

}  // namespace cistern::service
