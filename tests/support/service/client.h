#ifndef CISTERN_TESTS_SUPPORT_SERVICE_CLIENT_H_
#define CISTERN_TESTS_SUPPORT_SERVICE_CLIENT_H_

#include <grpcpp/channel.h>
#include <grpcpp/client_context.h>
#include <grpcpp/security/credentials.h>
#include <grpcpp/support/sync_stream.h>

#include <chrono>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "cistern/v1/admin.grpc.pb.h"
#include "cistern/v1/cache.grpc.pb.h"
#include "tests/support/certificates.h"
#include "tests/support/service/outcome.h"
#include "tests/support/wait.h"

namespace cistern::test {

using CacheRpc = v1::CacheService::Stub;
using AdminRpc = v1::AdminService::Stub;

struct ClientOptions {
  std::string token;
  std::string admin_token;
  std::string ca_file;  // Turns TLS on.
  Identity identity;    // For mutual TLS.
  // gRPC's own, of calls that no server has seen. With them on, a flood of large writes on version
  // 1.51 has left a read unfinished, even after its deadline and a cancel.
  bool retries = true;
  // Without this, a stream that is not read takes in 64 KiB at most. With it, gRPC takes in
  // megabytes whenever it polls the connection, which it does every 5 s even if idle.
  bool grows_window = true;
};

struct CallOptions {
  std::chrono::milliseconds deadline = kPatience;
  std::map<std::string, std::string> metadata;
};

// An open streaming call, cancelled when destroyed. One thread may read while another writes.
template <typename Request, typename Response, typename GrpcStream>
class Stream {
 public:
  Stream(std::unique_ptr<grpc::ClientContext> context, std::unique_ptr<GrpcStream> stream)
      : context_(std::move(context)), stream_(std::move(stream)) {}
  Stream(Stream&&) noexcept = default;
  ~Stream() {
    if (context_ != nullptr) Cancel();
  }

  // False once the call has ended.
  bool Write(const Proto<Request>& request) { return stream_->Write(request.message); }

  // The next message, or the failure that ended the call. A clean end reads as OUT_OF_RANGE.
  Outcome<Response> Read() {
    Outcome<Response> outcome;
    if (!status_ && stream_->Read(&outcome.response)) return outcome;
    const CallStatus status = Finish();
    return {status.ok() ? CallStatus{grpc::OUT_OF_RANGE, "the stream ended"} : status, {}};
  }

  // A Write, then a Read.
  Outcome<Response> Ask(const Proto<Request>& request) {
    if (!status_) Write(request);
    return Read();
  }

  // Tells the service that no more requests follow.
  void CloseWrites() {
    if constexpr (requires { stream_->WritesDone(); }) {
      if (!std::exchange(writes_closed_, true)) stream_->WritesDone();
    }
  }

  // Closes writes, drops unread messages, and waits for the call's status.
  CallStatus Finish() {
    if (!status_) {
      CloseWrites();
      for (Response unread; stream_->Read(&unread);) {
      }
      status_ = StatusOf(stream_->Finish(), *context_);
    }
    return *status_;
  }

  void Cancel() { context_->TryCancel(); }

 private:
  std::unique_ptr<grpc::ClientContext> context_;
  std::unique_ptr<GrpcStream> stream_;
  std::optional<CallStatus> status_;
  bool writes_closed_ = false;
};

template <typename Request, typename Response>
using TwoWayStream = Stream<Request, Response, grpc::ClientReaderWriter<Request, Response>>;
template <typename Request, typename Response>
using ServerStream = Stream<Request, Response, grpc::ClientReader<Response>>;

// A caller of both services, on connections of its own. Thread-safe. A request is a message or its
// text format:
//   client.Call(&CacheRpc::Set, "key: 'a' value: '1' ttl {seconds: 5}");
//   client.Call(&AdminRpc::ListPools)->total().active();
//   auto stream = client.Open(&CacheRpc::Borrow);
class Client {
 public:
  Client(const std::string& address, const std::string& admin_address, ClientOptions options = {});

  template <typename Stub, typename Request, typename Response>
  Outcome<Response> Call(grpc::Status (Stub::*rpc)(grpc::ClientContext*, const Request&, Response*),
                         const std::type_identity_t<Proto<Request>>& request = {},
                         const CallOptions& options = {}) const {
    const auto context = NewContext<Stub>(options);
    Response response;
    const grpc::Status status = (stub<Stub>().*rpc)(context.get(), request.message, &response);
    return {StatusOf(status, *context), std::move(response)};
  }

  template <typename Stub, typename Request, typename Response>
  ServerStream<Request, Response> Open(std::unique_ptr<grpc::ClientReader<Response>> (Stub::*rpc)(
                                           grpc::ClientContext*, const Request&),
                                       const std::type_identity_t<Proto<Request>>& request = {},
                                       const CallOptions& options = {}) const {
    auto context = NewContext<Stub>(options);
    auto stream = (stub<Stub>().*rpc)(context.get(), request.message);
    return {std::move(context), std::move(stream)};
  }

  template <typename Stub, typename Request, typename Response>
  TwoWayStream<Request, Response> Open(
      std::unique_ptr<grpc::ClientReaderWriter<Request, Response>> (Stub::*rpc)(
          grpc::ClientContext*),
      const CallOptions& options = {}) const {
    auto context = NewContext<Stub>(options);
    auto stream = (stub<Stub>().*rpc)(context.get());
    return {std::move(context), std::move(stream)};
  }

  Outcome<v1::GetResponse> Get(const std::string& key, const std::string& cache = "") const;
  Outcome<v1::SetResponse> Set(const std::string& key, const std::string& value,
                               const std::string& cache = "") const;
  Outcome<v1::ExecuteResponse> Execute(const std::vector<std::string>& args,
                                       const std::string& cache = "") const;

  CacheRpc& cache() const { return *cache_; }
  AdminRpc& admin() const { return *admin_; }
  const std::shared_ptr<grpc::Channel>& channel() const { return channel_; }
  const std::shared_ptr<grpc::Channel>& admin_channel() const { return admin_channel_; }

 protected:
  Client() = default;

 private:
  template <typename Stub>
  Stub& stub() const {
    return std::get<Stub&>(std::tie(*cache_, *admin_));
  }

  template <typename Stub>
  std::unique_ptr<grpc::ClientContext> NewContext(const CallOptions& options) const {
    return NewContext(std::is_same_v<Stub, AdminRpc> ? options_.admin_token : options_.token,
                      options);
  }

  static std::unique_ptr<grpc::ClientContext> NewContext(const std::string& token,
                                                         const CallOptions& options);

  ClientOptions options_;
  std::shared_ptr<grpc::Channel> channel_;
  std::shared_ptr<grpc::Channel> admin_channel_;
  std::unique_ptr<CacheRpc> cache_;
  std::unique_ptr<AdminRpc> admin_;
};

// For the outcome of a read: it found exactly this value, or nothing.
MATCHER_P(Finds, value, "") {
  return arg.ok() && arg.response.found() && arg.response.value() == value;
}
MATCHER(Misses, "") { return arg.ok() && !arg.response.found() && arg.response.value().empty(); }

}  // namespace cistern::test

#endif  // CISTERN_TESTS_SUPPORT_SERVICE_CLIENT_H_
