#ifndef CISTERN_CLIENTS_CPP_SRC_CALL_H_
#define CISTERN_CLIENTS_CPP_SRC_CALL_H_

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "cistern/client/request.h"
#include "clients/cpp/src/wire.h"

namespace cistern::client::internal {

using Clock = std::chrono::steady_clock;
using TimePoint = Clock::time_point;

class Link;

// In place of a method: the call only waits for a link, which is its answer. It counts as a stream.
inline constexpr std::string_view kLease = "lease";

// One of the three, by the kind of call.
struct Answer {
  template <typename Response>
  Response As() {
    return Parse<Response>(response);
  }

  std::shared_ptr<v1::Result> result;
  grpc::ByteBuffer response;
  std::shared_ptr<Link> link;
};

// One call on its way to Cistern. Once submitted, it belongs to the loop's lock.
struct Call {
  std::string_view method;  // If empty, `request` is a batch of one operation.
  std::string request;      // Without the cache's name.
  Strings keys;             // Each once.
  bool writes = false;
  Duration extra_time{};  // That it waits on purpose. Closing does not wait for such a call.
  std::optional<Duration> timeout;
  bool blocks_caller = false;  // So no later call can expect to follow it.
  Done done;
  TimePoint deadline;
  std::string trace;

  std::uint64_t number = 0;  // Its place among the client's calls.
  int tries = 0;
  std::optional<TimePoint> not_before;
  absl::Status status;  // Of the last try, or why there must be none.
  Answer answer;
  bool in_flight = false;
  std::weak_ptr<grpc::ClientContext> rpc;  // If it travels alone.
  bool finished = false;
};

using CallPtr = std::shared_ptr<Call>;

}  // namespace cistern::client::internal

#endif  // CISTERN_CLIENTS_CPP_SRC_CALL_H_
