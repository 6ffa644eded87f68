#ifndef CISTERN_CLIENTS_CPP_SRC_DISPATCHER_H_
#define CISTERN_CLIENTS_CPP_SRC_DISPATCHER_H_

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <future>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "clients/cpp/src/connector.h"
#include "clients/cpp/src/key_order.h"

namespace cistern::client::internal {

// Takes each call from its caller to its end: bounds, order, sending, retries and deadlines.
// Thread-safe.
class Dispatcher final : private Connector::Events {
 public:
  // `settings` must outlive it. Close() it before it is destroyed.
  explicit Dispatcher(const Settings& settings);

  // Runs the call's `done` once: inline if the call is refused, and otherwise on the loop.
  void Submit(const CallPtr& call);
  // Follows the end of a stream, or of a call of its own, with `status`. Needs the loop's lock.
  void Review(Link& link, const absl::Status& status);
  // Why no replica can be reached, if that is known. It then also looks for one.
  absl::Status Outage();
  void Close();

  Loop& loop() { return loop_; }
  bool closed() const { return closed_; }

 private:
  void OnResponse(Link& link, const std::shared_ptr<v1::MultiplexResponse>& response) override;
  void OnEnd(Link& link) override;
  void OnRefused(const absl::Status& why) override;

  void Flush();
  bool Start(const CallPtr& call, const Link& link, TimePoint now);
  void SendAlone(const CallPtr& call, const std::shared_ptr<Link>& link);
  // For a call in flight.
  void Conclude(const CallPtr& call, absl::Status status, Answer answer = {});
  void Finish(const CallPtr& call, absl::Status status);
  void Abandon(const CallPtr& call, std::string_view reason, std::string_view message);
  void Expire(const CallPtr& call);
  void Sweep();
  std::vector<CallPtr> CallsWhere(absl::FunctionRef<bool(const Call&)> wanted) const;

  const Settings& settings_;
  Loop loop_;
  KeyOrder order_;
  absl::flat_hash_set<CallPtr> calls_;
  std::size_t bytes_ = 0;
  std::uint64_t count_ = 0;
  std::atomic<bool> closed_ = false;
  std::optional<std::promise<void>> drained_;  // While Close() waits.
  Connector connector_{settings_, loop_, *this};
};

}  // namespace cistern::client::internal

#endif  // CISTERN_CLIENTS_CPP_SRC_DISPATCHER_H_
