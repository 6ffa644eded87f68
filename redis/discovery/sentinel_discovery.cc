#include "redis/discovery/sentinel_discovery.h"

#include <algorithm>
#include <string>
#include <utility>

#include "base/errors.h"
#include "redis/discovery/replies.h"
#include "redis/pooling/listener.h"
#include "spdlog/fmt/fmt.h"

namespace cistern::redis {

// Hears one sentinel's events. If they are forbidden or lost, the poll finds the change.
class SentinelDiscovery::Lookout final : public Listener::Delegate {
 public:
  Lookout(std::shared_ptr<Listener> listener, std::string master, std::function<void()> on_news)
      : listener_(std::move(listener)), master_(std::move(master)), on_news_(std::move(on_news)) {}

  void OnConnected(const Connection::Facts& /*facts*/) override {
    // The sentinel that leads a failover names the new primary from +promoted-slave on, but holds
    // +switch-master back until every replica follows.
    for (const char* event : {"+switch-master", "+promoted-slave", "+sdown", "-sdown"}) {
      listener_->Send({"SUBSCRIBE", event});
    }
  }
  void OnMessage(absl::StatusOr<Reply> message) override {
    if (message.ok() && IsEventOf(*message, master_)) on_news_();
  }
  void OnLost(const absl::Status& /*cause*/) override {}

 private:
  const std::shared_ptr<Listener> listener_;
  const std::string master_;
  const std::function<void()> on_news_;
};

SentinelDiscovery::SentinelDiscovery(Runtime& runtime, std::shared_ptr<const Profile> profile)
    : Canvass(runtime, std::move(profile), "sentinel") {}

void SentinelDiscovery::Watch(std::function<void()> changed) {
  Loop& loop = runtime().main_loop();
  const std::weak_ptr weak = std::static_pointer_cast<SentinelDiscovery>(shared_from_this());
  for (std::size_t index = 0; index < settings().sentinels.size(); ++index) {
    const auto listener = std::make_shared<Listener>(
        loop,
        [profile = profile(), sentinel = settings().sentinels[index]](ConnectionCallback done) {
          profile->sentinel_connector->Connect(AuxiliaryRequest(*profile, sentinel, "events"),
                                               std::move(done));
        });
    const auto ask_this_one = [weak, index, changed] {
      if (const auto self = weak.lock()) self->ask_first_ = index;
      changed();
    };
    lookouts_.push_back(std::make_shared<Lookout>(
        listener, settings().master, [&loop, ask_this_one] { loop.Post(ask_this_one); }));
    listener->Start(lookouts_.back());
  }
}

// Each takes its turn at the front, so that one that is cut off from the rest cannot hide a switch.
std::vector<Address> SentinelDiscovery::Candidates() {
  std::vector<Address> sentinels = settings().sentinels;
  std::rotate(sentinels.begin(), sentinels.begin() + static_cast<std::ptrdiff_t>(ask_first_),
              sentinels.end());
  ask_first_ = (ask_first_ + 1) % sentinels.size();
  return sentinels;
}

void SentinelDiscovery::Ask(const Address& server, ViewCallback done) {
  // The epoch comes first, so that it is never newer than the address.
  std::vector<Words> commands = {{"SENTINEL", "MASTER", settings().master},
                                 {"SENTINEL", "GET-MASTER-ADDR-BY-NAME", settings().master}};
  if (profile()->deployment.read_from == ReadFrom::kPreferReplica) {
    commands.push_back({"SENTINEL", "REPLICAS", settings().master});
  }
  Query(*profile()->sentinel_connector, server, std::move(commands),
        [this, done = std::move(done)](absl::StatusOr<std::vector<Reply>> replies) mutable {
          if (!replies.ok()) return done(replies.status());
          const auto primary = ParsePrimaryAddress((*replies)[1], settings().master);
          if (!primary.ok()) return done(primary.status());
          Layout::Shard shard{.primary = *primary};
          if (replies->size() > 2) shard.replicas = ParseHealthyReplicas((*replies)[2], *primary);
          CheckRole({{{std::move(shard)}}, ParseConfigEpoch((*replies)[0])}, std::move(done));
        });
}

void SentinelDiscovery::CheckRole(View view, ViewCallback done) {
  const Address primary = view.layout.shards[0].primary;
  // Waiting on the present primary, which may be frozen, would only delay news of the next.
  if (adopted() && !adopted()->doubtful && adopted()->layout.shards[0].primary == primary) {
    return done(std::move(view));
  }
  Query(*profile()->connector, primary, {{"ROLE"}},
        [primary, view = std::move(view),
         done = std::move(done)](absl::StatusOr<std::vector<Reply>> replies) mutable {
          // If it cannot be asked, callers learn the cause from the node itself. If ROLE is
          // forbidden, the sentinel's word has to do.
          view.doubtful = !replies.ok();
          if (!replies.ok() || replies->front().items.empty()) return done(std::move(view));
          const std::string& role = replies->front().items[0].text;
          if (role == "master") return done(std::move(view));
          done(MakeError(Reason::kRedisNotReady,
                         fmt::format("it names {} as the primary, whose ROLE is '{}'",
                                     primary.ToString(), Printable(role))));
        });
}

}  // namespace cistern::redis
