#ifndef CISTERN_SERVICE_RPC_CALLERS_UPLOAD_ESTIMATE_H_
#define CISTERN_SERVICE_RPC_CALLERS_UPLOAD_ESTIMATE_H_

#include <cstddef>

#include "pool/clock.h"

namespace cistern::service::rpc {

// How many bytes gRPC holds of one connection's unfinished requests. gRPC does not tell, so this
// is what the socket has received, less what gRPC has handed over. Not thread-safe.
//
// Two things are unknown. HTTP/2 and TLS add bytes of their own, for which the allowances below
// are generous, so that busy and sound connections tend to zero. And gRPC discards an unknown part
// of a request whose call ends early, so what that may have been fades within seconds.
class UploadEstimate {
 public:
  // The most that the socket receives for a call's headers, for a request, and in answer to a
  // response, each of `bytes`.
  static constexpr std::size_t ForHeaders(std::size_t bytes) { return bytes + 128; }
  static constexpr std::size_t ForRequest(std::size_t bytes) { return bytes + bytes / 64 + 64; }
  static constexpr std::size_t ForResponse(std::size_t bytes) { return bytes / 256 + 64; }

  // What has happened since the last update.
  struct Change {
    Duration elapsed{};
    std::size_t received = 0;
    std::size_t explained = 0;  // The sum of the allowances.
    std::size_t discarded = 0;  // At most.
  };

  void Update(const Change& change);
  // For when the open calls cannot hold more than `most`.
  void LimitTo(std::size_t most);

  std::size_t bytes() const { return static_cast<std::size_t>(bytes_); }

 private:
  double bytes_ = 0;
  double doubtful_ = 0;  // How much of `bytes_` gRPC may have discarded.
};

}  // namespace cistern::service::rpc

#endif  // CISTERN_SERVICE_RPC_CALLERS_UPLOAD_ESTIMATE_H_
