#include <memory>
#include <string>
#include <utility>

#include "cache/calls/subscription.h"
#include "service/calls/streams/streams.h"

namespace cistern::service {
namespace {

// Hands gRPC a few messages when the last have been sent, so that a backlog stays in the
// subscription, which bounds it.
class SubscribeStream final : public rpc::StreamHandler {
 public:
  SubscribeStream(std::shared_ptr<rpc::Stream> stream, Backend& backend)
      : StreamHandler(std::move(stream)), backend_(backend) {}

  void OnRequest(const rpc::Payload& payload) override {
    google::protobuf::Arena arena;
    auto& request = rpc::NewMessage<v1::SubscribeRequest>(arena);
    checked_against_ = backend_.directory.Get();
    const Reception reception =
        backend_.Receive({stream(), payload, stream().NewContext(), Now(), kind_}, request);
    if (!reception.refusal.ok()) return stream().Finish(reception.refusal);
    grant_ = reception.job->grant;

    auto subscription = cache::Subscription::Open(
        grant_, request, [&stream = stream()] { stream.WakeAfter(Duration::zero()); });
    if (!subscription.ok()) return End(subscription.status());
    subscription_ = *std::move(subscription);
  }

  void OnSent() override { OnWake(); }

  void OnWake() override {
    if (!subscription_) return;
    if (const absl::Status allowed = CheckAccessAfterReload(); !allowed.ok()) return End(allowed);
    auto notices = subscription_->Take(stream().unsent_bytes() == 0 ? kBytesPerWrite : 0);
    if (!notices.ok()) return End(notices.status());
    if (notices->empty()) return;
    confirmed_ = true;
    for (cache::NoticePtr& notice : *notices) stream().QueueShared(std::move(notice));
    stream().Flush();
  }

  void OnDrain() override {
    Leave(absl::OkStatus());
    StreamHandler::OnDrain();
  }
  // To leave is how a caller ends a subscription, so that is a failure only before it began.
  void OnEnd() override {
    Leave(absl::OkStatus(), confirmed_ ? Departure::kNone : stream().departure());
  }

 private:
  static constexpr std::size_t kBytesPerWrite = std::size_t{64} << 10;

  // The stream may last for ever, so a client that has been taken out must hear no more on it.
  absl::Status CheckAccessAfterReload() {
    const auto directory = backend_.directory.Get();
    if (directory == checked_against_.lock()) return absl::OkStatus();
    checked_against_ = directory;
    if (!grant_->cache->client().profile()->in_service) return absl::OkStatus();  // It is ending.
    return directory->CheckStillAllowed(stream(), grant_->cache->name());
  }

  void End(const absl::Status& failure) {
    Leave(failure);
    stream().Finish(failure);
  }

  void Leave(const absl::Status& status, Departure departure = Departure::kNone) {
    if (subscription_ || !status.ok()) {
      // A job of its own, timed from now, so that a long subscription is not logged as slow.
      cache::Job ending(grant_, std::make_shared<CallContext>(), kind_, Now(), 0);
      ending.call->Abandon(departure);
      ending.observer.RequestEnded(status, 0, [this] { return TraceIdOf(stream()); });
    }
    subscription_.reset();
  }

  const cache::OperationKind kind_ = cache::OperationKind::Named("Subscribe");
  Backend& backend_;
  std::weak_ptr<const Directory> checked_against_;
  cache::GrantPtr grant_;
  std::unique_ptr<cache::Subscription> subscription_;
  bool confirmed_ = false;  // `subscribed` has been sent.
};

}  // namespace

rpc::StreamFactory SubscribeStreams(Backend& backend) {
  return rpc::StreamsOf<SubscribeStream>(backend);
}

}  // namespace cistern::service
