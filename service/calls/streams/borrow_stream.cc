#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "absl/strings/match.h"
#include "base/errors.h"
#include "cache/calls/borrow_session.h"
#include "service/calls/streams/cache_stream.h"
#include "service/calls/streams/streams.h"

namespace cistern::service {
namespace {

// Whether allow_commands lists the request's command, or its subcommand.
bool ListsCommand(const cache::Grant& grant, const v1::BorrowRequest& request) {
  const auto& args = request.args();
  return std::ranges::any_of(grant.settings->tuning.allow_commands, [&](const std::string& name) {
    const std::size_t space = name.find(' ');
    if (args.empty() || !absl::EqualsIgnoreCase(args[0], name.substr(0, space))) return false;
    return space == std::string::npos ||
           (args.size() > 1 && absl::EqualsIgnoreCase(args[1], name.substr(space + 1)));
  });
}

struct BorrowMessage {
  std::optional<cache::Job> job;
  google::protobuf::Arena arena;
  v1::BorrowRequest& request = rpc::NewMessage<v1::BorrowRequest>(arena);
  v1::BorrowResponse& response = rpc::NewMessage<v1::BorrowResponse>(arena);
};

// Reads a request when the answer to the one before has been sent.
class BorrowStream final : public CacheStream {
 public:
  using CacheStream::CacheStream;

  void OnRequest(const rpc::Payload& payload) override {
    static const auto kKind = cache::OperationKind::Named("Borrow");
    auto message = std::make_unique<BorrowMessage>();
    Arrival arrival = Arrived(payload, kKind);
    arrival.context->caller.peer = peer_;
    // To refuse a later command costs the caller its connection, and what it has set up there.
    arrival.invited = session_ != nullptr;
    if (grant_) arrival.cache = &grant_->cache->name();
    Reception reception = backend().Receive(std::move(arrival), message->request);
    if (!reception.refusal.ok()) return stream().Finish(reception.refusal);
    cache::Job& job = message->job.emplace(*std::move(reception.job));

    if (!session_) OpenSession(job.grant);
    absl::Status refusal = CheckAfterReload(*job.grant, message->request);
    if (refusal.ok()) refusal = MarkRunning();
    if (!refusal.ok()) return Answer(*message, refusal);
    BorrowMessage& running = *message;
    session_->Run(
        job.call, running.request, running.response,
        BeginWork(job.call, [this, message = std::move(message)](const absl::Status& outcome) {
          Answer(*message, outcome);
        }));
  }

  void OnSent() override {
    if (!MustWaitForRoom(*grant_)) stream().Read();
  }
  void OnWake() override { OnSent(); }

  void OnEndOfRequests() override {
    session_.reset();
    stream().Finish(absl::OkStatus());
  }
  void OnDrain() override { EndWhenIdle(rpc::ShuttingDown()); }
  void OnEnd() override {
    CacheStream::OnEnd();
    session_.reset();
  }

 private:
  void OpenSession(const cache::GrantPtr& grant) {
    grant_ = grant;
    session_ = std::make_shared<cache::BorrowSession>(
        grant_, [this, weak = weak_from_this()](absl::Status why) {
          if (const auto alive = weak.lock()) EndWhenIdle(why);
        });
  }

  // The session checks each command against the grant that it began with, which a reload may have
  // narrowed to `present`.
  absl::Status CheckAfterReload(const cache::Grant& present,
                                const v1::BorrowRequest& request) const {
    if (&present == grant_.get()) return absl::OkStatus();
    if (ListsCommand(*grant_, request) && !ListsCommand(present, request)) {
      return MakeError(Reason::kNotAllowed, "cache " + grant_->cache->name() +
                                                ": allow_commands no longer lists this " +
                                                request.args(0) + " command");
    }
    return present.Require(grant_->access, "a Borrow stream opened before the reload");
  }

  // Fails if the stream has just ended, and the command must not run.
  absl::Status MarkRunning() {
    const MutexLock lock(mutex_);
    running_ = end_.ok();
    return end_;
  }

  // On any thread.
  void Answer(BorrowMessage& message, const absl::Status& outcome) {
    rpc::Pieces response = outcome.ok() ? rpc::Serialize(message.response) : rpc::Pieces();
    Observe(*message.job, outcome, rpc::SizeOf(response));
    const MutexLock lock(mutex_);
    running_ = false;
    if (!outcome.ok()) return stream().Finish(outcome);
    stream().Queue(std::move(response), message.job->call);
    end_.ok() ? stream().Flush() : stream().Finish(end_);
  }

  // A command that is under way gives its own answer first.
  void EndWhenIdle(const absl::Status& why) {
    const MutexLock lock(mutex_);
    end_.Update(why);
    if (!running_) stream().Finish(end_);
  }

  const std::string peer_ = stream().Peer();
  cache::GrantPtr grant_;
  std::shared_ptr<cache::BorrowSession> session_;

  Mutex mutex_;
  bool running_ ABSL_GUARDED_BY(mutex_) = false;
  absl::Status end_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace

rpc::StreamFactory BorrowStreams(Backend& backend) { return rpc::StreamsOf<BorrowStream>(backend); }

}  // namespace cistern::service
