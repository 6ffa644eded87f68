#include <algorithm>
#include <memory>
#include <mutex>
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

// Reads a request when the answer to the one before has been sent.
class BorrowStream final : public CacheStream {
 public:
  using CacheStream::CacheStream;

  void OnRequest(const rpc::Payload& payload) override {
    const auto step = std::make_shared<Step>();
    if (const absl::Status refusal = Accept(payload, *step); !refusal.ok()) {
      return stream().Finish(refusal);
    }
    const auto context = stream().NewContext();
    context->caller.peer = peer_;
    const std::size_t weight = Weigh(payload, step->arena);
    if (session_) {
      // To refuse this command would cost the caller its connection, and what it has set up there.
      context->caller.client = grant_->client;
      grant_->Admit(*context, weight).IgnoreError();
    } else {
      const absl::Status admitted = Admit(*grant_, *context, cache::OperationKind::kBorrow, weight);
      if (!admitted.ok()) return stream().Finish(admitted);
      session_ = std::make_shared<cache::BorrowSession>(
          grant_, [this, weak = weak_from_this()](absl::Status why) {
            if (const auto alive = weak.lock()) EndWhenIdle(why);
          });
    }
    if (!MarkRunning()) return;
    session_->Run(context, step->request, step->response,
                  BeginStep(grant_, context, [this, context, step](absl::Status outcome) {
                    Answer(outcome, step->response, context);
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
  struct Step {
    google::protobuf::Arena arena;
    v1::BorrowRequest& request = rpc::NewMessage<v1::BorrowRequest>(arena);
    v1::BorrowResponse& response = rpc::NewMessage<v1::BorrowResponse>(arena);
  };

  // Checks the caller at every request, so that a reload can take its access away.
  absl::Status Accept(const rpc::Payload& payload, Step& step) {
    const auto grant = backend().Accept(stream(), payload, step.request, [&]() -> auto& {
      return grant_ ? grant_->cache->name() : step.request.cache();
    });
    if (!grant.ok()) return grant.status();
    if (!grant_) grant_ = *grant;
    if (grant_ == *grant) return absl::OkStatus();
    // The session checks each command against the grant that it began with.
    if (ListsCommand(*grant_, step.request) && !ListsCommand(**grant, step.request)) {
      return MakeError(Reason::kNotAllowed, "cache " + grant_->cache->name() +
                                                ": allow_commands no longer lists this " +
                                                step.request.args(0) + " command");
    }
    return (*grant)->Require(grant_->access, "a Borrow stream opened before the reload");
  }

  // False if the stream has just ended, and the command must not run.
  bool MarkRunning() {
    const std::lock_guard lock(mutex_);
    running_ = end_.ok();
    return running_;
  }

  void Answer(const absl::Status& outcome, const v1::BorrowResponse& response,
              std::shared_ptr<CallContext> context) {
    const std::lock_guard lock(mutex_);
    running_ = false;
    if (!outcome.ok()) return stream().Finish(outcome);
    stream().Write(response, std::move(context));
    if (!end_.ok()) stream().Finish(end_);
  }

  // A command that is under way gives its own answer first.
  void EndWhenIdle(const absl::Status& why) {
    const std::lock_guard lock(mutex_);
    end_.Update(why);
    if (!running_) stream().Finish(end_);
  }

  const std::string peer_ = stream().Peer();
  cache::GrantPtr grant_;
  std::shared_ptr<cache::BorrowSession> session_;

  std::mutex mutex_;  // Guards the rest.
  bool running_ = false;
  absl::Status end_;
};

}  // namespace

rpc::StreamFactory BorrowStreams(Backend& backend) { return rpc::StreamsOf<BorrowStream>(backend); }

}  // namespace cistern::service
