#ifndef CISTERN_REDIS_DISCOVERY_CANVASS_H_
#define CISTERN_REDIS_DISCOVERY_CANVASS_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/any_invocable.h"
#include "absl/status/statusor.h"
#include "redis/discovery/discovery.h"
#include "redis/pooling/endpoint.h"
#include "redis/runtime.h"

namespace cistern::redis {

// A discovery that asks servers in turn until one gives a view that can be trusted. It moves on
// from a silent server after a moment, while still listening for its answer, and it does not let an
// older view replace a newer one. All its state belongs to the main loop.
class Canvass : public Discovery, public std::enable_shared_from_this<Canvass> {
 public:
  void Discover(Callback done) final;

 protected:
  // What one server believes.
  struct View {
    Layout layout;
    std::optional<std::int64_t> epoch;  // Grows with each failover; empty if it would not say.
    bool doubtful = false;              // To be used only if no server has a better one.
    Address source;                     // Set by the canvass.
  };
  using ViewCallback = absl::AnyInvocable<void(absl::StatusOr<View>)>;

  // `informant` is what a failure calls the servers: "sentinel".
  Canvass(Runtime& runtime, std::shared_ptr<const Profile> profile, std::string_view informant)
      : runtime_(runtime), profile_(std::move(profile)), informant_(informant) {}

  // Whom to ask, in order. Never empty.
  virtual std::vector<Address> Candidates() = 0;
  // Calls `done` later, on the main loop. The canvass lives until then.
  virtual void Ask(const Address& server, ViewCallback done) = 0;

  // Runs `commands` on a connection of their own, and calls `done` later, on the main loop.
  void Query(Connector& connector, const Address& server, std::vector<Words> commands,
             RepliesCallback done) const;
  // For a connection outside the pool, whose every wait has a limit.
  static Connector::Request AuxiliaryRequest(const Profile& profile, const Address& server,
                                             std::string_view purpose);

  Runtime& runtime() const { return runtime_; }
  const std::shared_ptr<const Profile>& profile() const { return profile_; }
  // The view behind the last layout that was given out.
  const std::optional<View>& adopted() const { return adopted_; }

 private:
  struct Round;
  using RoundPtr = std::shared_ptr<Round>;

  void AskNext(const RoundPtr& round);
  void OnAnswer(const RoundPtr& round, std::size_t index, absl::StatusOr<View> view);
  void Conclude(Round& round);
  bool IsOutdated(const View& view) const;
  absl::Status Explain(const Round& round) const;

  Runtime& runtime_;
  const std::shared_ptr<const Profile> profile_;
  const std::string_view informant_;
  std::optional<View> adopted_;
  TimePoint outdated_since_ = kNever;  // Since when every view has been older than `adopted_`.
};

}  // namespace cistern::redis

#endif  // CISTERN_REDIS_DISCOVERY_CANVASS_H_
