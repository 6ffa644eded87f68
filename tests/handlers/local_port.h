#ifndef CISTERN_TESTS_HANDLERS_LOCAL_PORT_H_
#define CISTERN_TESTS_HANDLERS_LOCAL_PORT_H_

#include <memory>
#include <string>

#include "absl/status/status.h"
#include "service/rpc/service.h"

namespace cistern::test {

// The caller's end of one call on a LocalPort. For one thread at a time.
class LocalCall {
 public:
  virtual ~LocalCall() = default;

  virtual void Write(const google::protobuf::Message& request) = 0;
  virtual void CloseWrites() = 0;
  virtual void Cancel() = 0;
  // Waits for the next response. False once the call has ended and all have been read.
  virtual bool Read(google::protobuf::Message& response) = 0;
  // Drops unread responses, and waits for the call's status.
  virtual absl::Status Finish() = 0;
};

// Serves a service as rpc::Port does, on threads of its own, with no gRPC. Where gRPC's engine
// takes no lock, nor does this, so that ThreadSanitizer sees the handlers' races. Thread-safe.
class LocalPort {
 public:
  LocalPort(service::rpc::Service service, int threads);
  // Waits until every handler has let go of its call. REQUIRES: no LocalCall is left.
  ~LocalPort();

  // Cancelled, if it is still open, when the last pointer goes.
  std::shared_ptr<LocalCall> Open(const std::string& method, const std::string& token);
  // Tells the handlers of the calls that are open now.
  void Drain();

 private:
  struct State;
  const std::unique_ptr<State> state_;
};

}  // namespace cistern::test

#endif  // CISTERN_TESTS_HANDLERS_LOCAL_PORT_H_
