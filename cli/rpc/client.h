#ifndef CISTERN_CLI_RPC_CLIENT_H_
#define CISTERN_CLI_RPC_CLIENT_H_

#include <memory>
#include <optional>
#include <stdexcept>
#include <string>

#include "cistern/v1/cache.pb.h"
#include "cli/rpc/channel.h"
#include "cli/rpc/endpoint.h"
#include "google/protobuf/message.h"

namespace cistern::cli {

// A call failed. what() is "REASON: message".
class CallError : public std::runtime_error {
 public:
  explicit CallError(v1::Error error)
      : std::runtime_error(error.reason() + ": " + error.message()), error_(std::move(error)) {}

  const v1::Error& error() const { return error_; }

 private:
  v1::Error error_;
};

// One call of any kind, for one thread. Destroying an unfinished call cancels it.
class Stream {
 public:
  Stream(Stream&&) noexcept;
  ~Stream();

  // A write that fails shows in the next Read.
  void Write(const google::protobuf::Message& request);
  void CloseWrites();
  // Waits for a response. Returns false once the call has ended well; throws CallError if it
  // failed.
  bool Read(google::protobuf::Message& response);
  // As Read, but an end is an error too.
  void ReadExpected(google::protobuf::Message& response);

 private:
  friend class Client;
  struct State;

  explicit Stream(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

// Blocking calls to one Cistern. The type of the request picks the RPC: a GetRequest goes to Get.
// Thread-safe.
class Client {
 public:
  // `timeout` bounds each call as a whole.
  Client(Endpoint endpoint, std::optional<Duration> timeout);

  const std::string& address() const { return endpoint_.address; }

  // Starts a call and sends `request`, leaving the stream open for more.
  Stream Open(const google::protobuf::Message& request) const;
  // Starts a call whose only request is `request`.
  Stream Send(const google::protobuf::Message& request) const;

  // A unary call. Throws CallError.
  template <typename Response>
  Response Call(const google::protobuf::Message& request) const {
    Stream stream = Send(request);
    Response response;
    stream.ReadExpected(response);
    for (Response surplus; stream.Read(surplus);) {
    }
    return response;
  }

 private:
  Endpoint endpoint_;
  std::optional<Duration> timeout_;
  std::shared_ptr<grpc::Channel> channel_;
};

}  // namespace cistern::cli

#endif  // CISTERN_CLI_RPC_CLIENT_H_
