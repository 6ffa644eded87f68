// Scans, subscriptions and borrowed connections.

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <thread>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "cistern/client/client.h"
#include "clients/cpp/src/rpc_stream.h"

namespace cistern::client {
namespace {

using internal::Failure;
using internal::Session;
using Stub = v1::CacheService::Stub;

template <typename Response>
using Reader = internal::RpcStream<grpc::ClientReader<Response>, Response>;

// Gives `take` responses while it wants more. It starts again, a few times, if that is safe.
template <typename Response>
absl::Status ReadAll(Session& session, internal::Nature nature,
                     typename Reader<Response>::Starter start,
                     absl::FunctionRef<bool(const Response&)> take) {
  for (int tries = 1;; ++tries) {
    const auto stream = Reader<Response>::Open(session, nature, start);
    if (!stream.ok()) return stream.status();
    for (Response response; (*stream)->Read(response) && take(response);) {
    }
    absl::Status status = (*stream)->status();
    if (tries == internal::kMostTries || !internal::MayRetry(status)) return status;
    std::this_thread::sleep_for(internal::PauseAfter(tries, status));
  }
}

class ReconnectingSubscription final : public Subscription {
 public:
  ReconnectingSubscription(std::shared_ptr<Session> session, v1::SubscribeRequest request)
      : session_(std::move(session)), request_(std::move(request)) {}

  absl::Status Open() {
    auto stream = Reader<v1::SubscribeResponse>::Open(
        *session_, internal::kReads,
        [this](Stub& stub, auto* context) { return stub.Subscribe(context, request_); });
    if (!stream.ok()) return stream.status();
    std::unique_lock lock(mutex_);
    stream_.swap(*stream);
    if (closed_) stream_->Cancel();
    lock.unlock();
    return Read().status();  // The first response says that all are in force.
  }

  absl::StatusOr<Event> Next() override {
    absl::StatusOr<Event> event = Read();
    for (int tries = 1; !event.ok(); ++tries) {
      const absl::Status& why = event.status();
      if (closed_) return Failure("CLOSED", "the subscription is closed");
      const bool refused = tries > 1 && internal::HasReason(why, {"UNAUTHENTICATED"});
      if (refused || !(internal::MayRetry(why) || internal::HasReason(why, {"TIMEOUT"}))) break;
      std::this_thread::sleep_for(internal::PauseAfter(tries, why));
      const absl::Status opened = Open();
      event = opened.ok() ? absl::StatusOr<Event>(Event{.gap = true}) : opened;
    }
    return event;
  }

  void Close() override {
    const std::scoped_lock lock(mutex_);
    closed_ = true;
    stream_->Cancel();
  }

 private:
  absl::StatusOr<Event> Read() {
    v1::SubscribeResponse response;
    if (!stream_->Read(response)) {
      return stream_->status().ok() ? Failure("SHUTTING_DOWN", "Cistern ended the subscription")
                                    : stream_->status();
    }
    std::string& channel = response.mutable_channel()->erase(0, session_->settings.prefix.size());
    return Event{std::move(channel), std::move(*response.mutable_payload()), response.gap()};
  }

  const std::shared_ptr<Session> session_;
  const v1::SubscribeRequest request_;
  std::mutex mutex_;  // For changing `stream_`, and for using it from Close().
  std::unique_ptr<Reader<v1::SubscribeResponse>> stream_;
  std::atomic<bool> closed_ = false;
};

class BorrowedConnection final : public Connection {
 public:
  using Stream =
      internal::RpcStream<grpc::ClientReaderWriter<v1::BorrowRequest, v1::BorrowResponse>,
                          v1::BorrowResponse>;

  BorrowedConnection(std::shared_ptr<Session> session, std::unique_ptr<Stream> stream,
                     std::string_view routing_key)
      : session_(std::move(session)), stream_(std::move(stream)) {
    request_.set_cache(session_->settings.cache);
    if (!routing_key.empty()) request_.set_routing_key(session_->Key(routing_key));
  }

  ~BorrowedConnection() override {
    if (auto* rpc = stream_->rpc()) rpc->WritesDone();
    v1::BorrowResponse none;
    stream_->Read(none);
  }

  absl::StatusOr<Reply> Execute(const Strings& args) override {
    if (session_->dispatcher.closed()) return internal::Closed();
    request_.mutable_args()->Assign(args.begin(), args.end());
    if (auto* rpc = stream_->rpc()) rpc->Write(request_);
    v1::BorrowResponse response;
    const bool answered = stream_->Read(response);
    session_->flights.ForgetAll();
    if (!answered)
      return stream_->status().ok() ? Failure("CLOSED", "the connection has been given back")
                                    : stream_->status();
    if (response.reply().has_error()) return internal::StatusOfRedis(response.reply().error());
    return internal::ReplyOf(response.reply());
  }

 private:
  const std::shared_ptr<Session> session_;
  const std::unique_ptr<Stream> stream_;
  v1::BorrowRequest request_;
};

}  // namespace

absl::Status Client::Scan(std::string_view match, absl::FunctionRef<bool(std::string_view)> visit) {
  v1::ScanRequest request;
  request.set_cache(session_->settings.cache);
  request.set_match(session_->Pattern(match));
  const auto visit_bare = [&](std::string_view key) {
    return visit(key.substr(session_->settings.prefix.size()));
  };
  return ReadAll<v1::ScanResponse>(
      *session_, internal::kReads,
      [&](Stub& stub, auto* context) { return stub.Scan(context, request); },
      [&](const v1::ScanResponse& page) { return std::ranges::all_of(page.keys(), visit_bare); });
}

absl::StatusOr<std::int64_t> Client::DeleteMatching(std::string_view match) {
  if (match.empty())
    return Failure("INVALID_REQUEST", "match must not be empty; for every key, give *");
  v1::DeleteMatchingRequest request;
  request.set_cache(session_->settings.cache);
  request.set_match(session_->Pattern(match));
  std::int64_t deleted = 0;
  absl::Status status = ReadAll<v1::DeleteMatchingResponse>(
      *session_, internal::kWrites,
      [&](Stub& stub, auto* context) { return stub.DeleteMatching(context, request); },
      [&](const v1::DeleteMatchingResponse& progress) {
        deleted = progress.deleted_count();
        return true;
      });
  session_->flights.ForgetAll();
  if (!status.ok()) return status;
  return deleted;
}

absl::StatusOr<std::unique_ptr<Subscription>> Client::Subscribe(const Strings& channels,
                                                                const Strings& patterns) {
  v1::SubscribeRequest request;
  request.set_cache(session_->settings.cache);
  for (const std::string& channel : channels) request.add_channels(Key(channel));
  for (const std::string& pattern : patterns) request.add_patterns(session_->Pattern(pattern));
  auto subscription = std::make_unique<ReconnectingSubscription>(session_, std::move(request));
  if (absl::Status opened = subscription->Open(); !opened.ok()) return opened;
  return subscription;
}

absl::StatusOr<std::unique_ptr<Connection>> Client::Borrow(std::string_view routing_key) {
  auto stream = BorrowedConnection::Stream::Open(
      *session_, internal::kWrites, [](Stub& stub, auto* context) { return stub.Borrow(context); });
  if (!stream.ok()) return stream.status();
  return std::make_unique<BorrowedConnection>(session_, *std::move(stream), routing_key);
}

}  // namespace cistern::client
