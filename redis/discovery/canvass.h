#ifndef CISTERN_REDIS_DISCOVERY_CANVASS_H_
#define CISTERN_REDIS_DISCOVERY_CANVASS_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "redis/discovery/discovery.h"
#include "redis/pooling/endpoint.h"
#include "redis/runtime.h"

namespace cistern::redis {

// What one server believes about its deployment.
struct ServerView {
  Layout layout;
  std::optional<std::int64_t> epoch;  // Grows with each failover; empty if it would not say.
  bool doubtful = false;              // To be used only if no server has a better one.
  Address source;                     // Set by the canvass.
};

// A discovery that asks servers in turn until one gives a view that can be trusted. It moves on
// from a silent server after a moment, while still listening for its answer, and it does not let an
// older view replace a newer one. All its state belongs to the main loop.
class Canvass : public Discovery {
 public:
  Async<absl::StatusOr<Layout>> Discover() final;

 protected:
  // `informant` is what a failure calls the servers: "sentinel".
  Canvass(Runtime& runtime, std::shared_ptr<const Profile> profile, std::string_view informant)
      : loop_(runtime.main_loop()), profile_(std::move(profile)), informant_(informant) {}

  // Whom to ask, in order. Never empty.
  virtual std::vector<Address> Candidates() = 0;
  // The coroutine must not refer to the canvass, which does not wait for a slow server.
  virtual Async<absl::StatusOr<ServerView>> Ask(const Address& server) const = 0;

  Loop& loop() const { return loop_; }
  const std::shared_ptr<const Profile>& profile() const { return profile_; }
  // The view behind the last layout that was given out.
  const std::optional<ServerView>& adopted() const { return adopted_; }

 private:
  void KeepBetter(ServerView view, std::optional<ServerView>& best) const;
  void Adopt(ServerView best);
  bool IsOutdated(const ServerView& view) const;
  absl::Status Explain(const std::vector<Address>& servers,
                       const std::vector<absl::Status>& causes) const;

  Loop& loop_;
  const std::shared_ptr<const Profile> profile_;
  const std::string_view informant_;
  std::optional<ServerView> adopted_;
  TimePoint outdated_since_ = kNever;  // Since when every view has been older than `adopted_`.
};

// As CheckupRequest(), but a timeout that is off counts as its default, since callers are waiting.
Connector::Request DiscoveryRequest(const Profile& profile, const Address& server,
                                    const std::string& purpose = "discovery");

}  // namespace cistern::redis

#endif  // CISTERN_REDIS_DISCOVERY_CANVASS_H_
