#ifndef CISTERN_CLIENTS_CPP_SRC_CONNECTOR_H_
#define CISTERN_CLIENTS_CPP_SRC_CONNECTOR_H_

#include <deque>
#include <future>
#include <memory>
#include <optional>
#include <vector>

#include "absl/status/status.h"
#include "clients/cpp/src/link.h"
#include "clients/cpp/src/replicas.h"

namespace cistern::client::internal {

// Keeps a link to one replica, and moves to another when it must. It needs the loop's lock.
class Connector final : private Link::Listener {
 public:
  class Events : public Link::Listener {
   public:
    // No replica will take this client.
    virtual void OnRefused(const absl::Status& why) = 0;

   protected:
    ~Events() = default;
  };

  Connector(const Settings& settings, Loop& loop, Events& events)
      : settings_(settings), loop_(loop), events_(events) {}

  // Looks for a new link, soon. The current one is used until that is found.
  void Connect();
  void Retire(Link& link);
  void Tidy(Link& link);
  // For each of the loop's alarms.
  void OnAlarm(TimePoint now);
  void Close();

  const std::shared_ptr<Link>& current() const { return current_; }
  // Why no replica could be reached at the last try.
  const absl::Status& failure() const { return failure_; }
  // The failure, while it is recent enough to say something about the present.
  absl::Status Outage() const;

 private:
  enum class Stage { kResting, kPausing, kResolving, kOpening, kClosed };

  void OnResponse(Link& link, const std::shared_ptr<v1::MultiplexResponse>& response) override;
  void OnEnd(Link& link) override;
  void Tick();
  void OpenNext(absl::Status failure);
  void Conclude(std::shared_ptr<Link> link, const absl::Status& failure);

  const Settings& settings_;
  Loop& loop_;
  Events& events_;
  std::shared_ptr<Link> current_;
  std::shared_ptr<Link> opening_;
  std::vector<std::shared_ptr<Link>> links_;
  std::deque<Replica> untried_;
  Replica trying_;
  std::optional<Replica> last_;
  absl::Status failure_;
  TimePoint failed_at_;
  bool asked_to_reopen_ = false;  // By the current link.
  Stage stage_ = Stage::kResting;
  int misses_ = 0;
  TimePoint retry_at_;
  TimePoint tick_at_;
  std::future<void> resolver_;  // Last, since its destructor waits for it.
};

}  // namespace cistern::client::internal

#endif  // CISTERN_CLIENTS_CPP_SRC_CONNECTOR_H_
