#ifndef CISTERN_CLIENTS_CPP_SRC_RPC_STREAM_H_
#define CISTERN_CLIENTS_CPP_SRC_RPC_STREAM_H_

#include <atomic>
#include <memory>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "cistern/v1/cache.grpc.pb.h"
#include "clients/cpp/src/errors.h"
#include "clients/cpp/src/session.h"

namespace cistern::client::internal {

// One streaming RPC, which holds its link until it ends. Its calls block, and only Cancel() is
// thread-safe.
template <typename Rpc, typename Response>
class RpcStream {
 public:
  using Starter =
      absl::FunctionRef<std::unique_ptr<Rpc>(v1::CacheService::Stub&, grpc::ClientContext*)>;

  static absl::StatusOr<std::unique_ptr<RpcStream>> Open(Session& session, Nature nature,
                                                         Starter start) {
    const auto take_link = [](Answer& answer) { return answer.link; };
    auto link = Draft(session)
                    .MakeAlone<std::shared_ptr<Link>>(kLease, v1::BatchRequest(), kReads, take_link)
                    .Wait();
    if (!link.ok()) return link.status();
    return std::make_unique<RpcStream>(session, *std::move(link), nature, start);
  }

  RpcStream(Session& session, std::shared_ptr<Link> link, Nature nature, Starter start)
      : session_(session), link_(std::move(link)), writes_(nature == kWrites) {
    const std::string trace = session.settings.SampledTrace();
    session.dispatcher.loop().Enter([&] { context_ = link_->NewContext(trace); });
    if (session.dispatcher.closed()) Cancel();
    rpc_ = start(*v1::CacheService::NewStub(link_->channel()), context_.get());
  }

  ~RpcStream() {
    Cancel();
    for (Response unwanted; Read(unwanted);) {
    }
  }

  // For writing to, or null after the end. Read() gives the cause of a failure.
  Rpc* rpc() { return ended_ ? nullptr : rpc_.get(); }

  // False at the end, which status() then describes.
  bool Read(Response& response) {
    if (ended_) return false;
    if (rpc_->Read(&response)) return true;
    ended_ = true;
    const grpc::Status end = rpc_->Finish();
    session_.dispatcher.loop().Enter([&] {
      if (!end.ok()) {
        status_ = cancelled_ || session_.dispatcher.closed()
                      ? Unanswered("CLOSED", "the stream was closed", writes_)
                      : link_->StatusOf(end, *context_, writes_);
      }
      --link_->streams;
      session_.dispatcher.Review(*link_, status_);
    });
    return false;
  }

  void Cancel() {
    cancelled_ = true;
    context_->TryCancel();
  }

  const absl::Status& status() const { return status_; }

 private:
  Session& session_;
  const std::shared_ptr<Link> link_;
  const bool writes_;
  std::shared_ptr<grpc::ClientContext> context_;
  std::unique_ptr<Rpc> rpc_;
  std::atomic<bool> cancelled_ = false;
  bool ended_ = false;
  absl::Status status_;
};

}  // namespace cistern::client::internal

#endif  // CISTERN_CLIENTS_CPP_SRC_RPC_STREAM_H_
