#ifndef CISTERN_SERVICE_RPC_CALL_H_
#define CISTERN_SERVICE_RPC_CALL_H_

// What a handler sees of a gRPC call. Nothing here includes gRPC, so handlers compile quickly and
// can be driven without it.

#include <google/protobuf/arena.h>
#include <google/protobuf/message.h>

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "base/call_context.h"
#include "service/rpc/payload.h"

namespace cistern::service::rpc {

// A serialized message, in parts.
using Pieces = std::vector<std::string>;

inline Pieces Serialize(const google::protobuf::Message& message) {
  Pieces pieces;
  pieces.push_back(message.SerializeAsString());
  return pieces;
}

inline std::size_t SizeOf(const Pieces& pieces) {
  std::size_t size = 0;
  for (const std::string& piece : pieces) size += piece.size();
  return size;
}

// An empty message that lives as long as `arena`.
template <typename Message>
Message& NewMessage(google::protobuf::Arena& arena) {
  return *static_cast<Message*>(Message::default_instance().New(&arena));
}

// Who called, and when. For one thread at a time.
class Call {
 public:
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;

  // Such as "Get". Outlives every call.
  std::string_view method() const { return method_; }
  TimePoint start_time() const { return start_time_; }
  // `name` is lower case. Empty if the caller sent none.
  virtual std::string_view Header(std::string_view name) const = 0;
  // HOST:PORT.
  virtual std::string Peer() const = 0;
  // The alternative names and the common name of the caller's verified certificate.
  virtual std::vector<std::string> CertificateNames() const = 0;

  // kNone until gRPC has said that the caller left. Only on the poller's thread.
  Departure departure() const { return departure_; }

  // With the call's deadline and method.
  std::shared_ptr<CallContext> NewContext() const;

 protected:
  Call() = default;
  ~Call() = default;

  // `timeout` is what is left of the caller's; kOff for none.
  void Begin(std::string_view method, Duration timeout);
  // Call it as the caller leaves: only the time tells a passed deadline from a cancellation.
  void NoteDeparture();

 private:
  std::string_view method_;
  TimePoint start_time_;
  TimePoint deadline_ = kNever;
  Departure departure_ = Departure::kNone;
};

// A call with one request and one response. Its handler runs on a poller thread and must not
// block. Finish it exactly once, from any thread, even if the caller has left; that ends the life
// of the call and of its arena.
class UnaryCall : public Call {
 public:
  // Cancelled when the caller leaves, and kept until the response has been sent.
  virtual const std::shared_ptr<CallContext>& context() const = 0;
  virtual google::protobuf::Arena& arena() = 0;

  // For a call that may wait long and changes nothing meanwhile: a drain cancels its context, and
  // turns its failure into SHUTTING_DOWN. Call it from the handler, before starting the work.
  virtual void CancelOnDrain() = 0;

  virtual void Finish(Pieces response) = 0;
  void Finish(const google::protobuf::Message& response) { Finish(Serialize(response)); }
  // `error` comes from MakeError().
  virtual void Fail(const absl::Status& error) = 0;

 protected:
  ~UnaryCall() = default;
};

// What a call that a drain has ended fails with.
absl::Status ShuttingDown();
// What a call fails with if its request never came whole.
absl::Status NoRequest();

}  // namespace cistern::service::rpc

#endif  // CISTERN_SERVICE_RPC_CALL_H_
