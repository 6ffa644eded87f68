#include "service/lifecycle/drain.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <chrono>
#include <utility>

#include "absl/functional/function_ref.h"
#include "service/lifecycle/host.h"

namespace cistern::service {
namespace {

using std::chrono::milliseconds;

constexpr auto kDrainTick = milliseconds(10);
// Calls that were sent before GOAWAY arrived have all come once there is this much quiet.
constexpr auto kQuietTime = milliseconds(100);
// For the callers of Multiplex streams to reach another replica, before the port closes.
constexpr auto kMovingGrace = milliseconds(1000);
// For a transaction or a scan to end by itself, before streams are ended.
constexpr auto kStreamGrace = milliseconds(1000);
// For the last command of a Borrow stream, before blocked commands are ended.
constexpr auto kBlockedGrace = milliseconds(250);
// For the failures of the calls that were cut off to reach their callers.
constexpr auto kFarewellTime = milliseconds(500);

class Drainer {
 public:
  Drainer(rpc::Port& data, rpc::Port& admin) : data_(data), admin_(admin) {}

  // False if `deadline` or a second signal came first.
  bool WaitUntil(TimePoint deadline, absl::FunctionRef<bool()> condition) {
    while (!condition()) {
      if (hurried_ || Now() >= deadline) return false;
      hurried_ = WaitForSignal(kDrainTick) == Signal::kStop;
    }
    return true;
  }

  // No call is open, and none has come lately.
  bool IsQuiet() {
    const std::uint64_t accepted = data_.activity().accepted;
    if (std::exchange(accepted_, accepted) != accepted) last_call_ = Now();
    return open_calls() == 0 && Now() - last_call_ >= kQuietTime;
  }

  bool WaitForQuiet(TimePoint deadline) {
    return WaitUntil(deadline, [this] { return IsQuiet(); });
  }

  void BeginQuietTime() { last_call_ = Now(); }
  void BePatientAgain() { hurried_ = false; }
  std::uint64_t open_calls() const { return data_.activity().open + admin_.activity().open; }

 private:
  rpc::Port& data_;
  rpc::Port& admin_;
  bool hurried_ = false;
  std::uint64_t accepted_ = 0;
  TimePoint last_call_;
};

}  // namespace

void Drain(const DrainConfig& drain, MovableStreams& movable, rpc::Port& data, rpc::Port& admin,
           redis::Runtime& runtime) {
  Drainer drainer(data, admin);
  drainer.WaitUntil(After(Now(), drain.delay), [] { return false; });

  const TimePoint deadline = After(Now(), drain.timeout);
  const auto at_most = [deadline](Duration span) { return std::min(Now() + span, deadline); };
  movable.AskAllToMove();
  drainer.WaitUntil(at_most(std::min<Duration>(kMovingGrace, drain.timeout / 4)),
                    [&] { return movable.empty(); });
  data.TurnCallersAway();
  admin.DrainLongCalls();
  drainer.BeginQuietTime();
  drainer.WaitForQuiet(at_most(kStreamGrace));
  data.TurnCallersAway();  // Again, for connections that were still in their handshake.
  data.DrainLongCalls();
  if (!drainer.WaitForQuiet(at_most(kBlockedGrace))) runtime.CloseExclusiveLanes();
  if (!drainer.WaitForQuiet(deadline) && drainer.open_calls() > 0) {
    spdlog::warn("cutting off {} calls that did not finish in time", drainer.open_calls());
  }

  runtime.Close();
  drainer.BePatientAgain();
  drainer.WaitUntil(Now() + kFarewellTime, [&] { return drainer.open_calls() == 0; });
}

}  // namespace cistern::service
