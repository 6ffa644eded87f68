#include "redis/client.h"

#include <atomic>
#include <cstdint>
#include <utility>

#include "redis/insight/secrets.h"

namespace cistern::redis {
namespace {

std::shared_ptr<Profile> MakeProfile(Runtime& runtime, std::string cache, Deployment deployment,
                                     const Tuning& tuning, bool identifies_servers) {
  static std::atomic<std::uint64_t> serial = 0;
  const bool cluster = deployment.cluster.has_value();
  auto profile = std::make_shared<Profile>();
  // The space sorts before any character of a name, so groups are in the order of their caches.
  profile->pool_group = cache + " " + std::to_string(serial++);
  profile->cache = std::move(cache);
  profile->connector = std::make_shared<Connector>(
      runtime, Connector::Login{
                   .credentials = deployment.credentials,
                   .tls = deployment.tls,
                   .database = deployment.database,
                   .cluster = cluster,
                   .read_replicas = cluster && deployment.read_from == ReadFrom::kPreferReplica});
  if (const auto& sentinel = deployment.sentinel) {
    profile->sentinel_connector = std::make_shared<Connector>(
        runtime, Connector::Login{
                     .credentials = sentinel->credentials, .tls = sentinel->tls, .sentinel = true});
  }
  profile->deployment = std::move(deployment);
  profile->identifies_servers = identifies_servers;
  profile->tuning.Set(std::make_shared<const Tuning>(tuning));
  runtime.pool().SetGroupOptions(profile->pool_group, tuning.pool);
  return profile;
}

}  // namespace

Client::Client(Runtime& runtime, std::string cache, Deployment deployment, const Tuning& tuning,
               bool identifies_servers)
    : profile_(MakeProfile(runtime, std::move(cache), std::move(deployment), tuning,
                           identifies_servers)),
      router_(Router::Start(runtime, profile_)),
      table_loader_(router_),
      monitor_(router_) {
  router_owners_.ForEach([this](std::shared_ptr<Router>& owner) { owner = WithOwnCount(router_); });
}

Client::~Client() { runtime().pool().RemoveGroup(profile_->pool_group); }

void Client::TrySecrets(absl::AnyInvocable<void(absl::Status)> done) const {
  redis::TrySecrets(profile_, *router_, monitor_, std::move(done));
}

void Client::Retune(const Tuning& tuning) {
  profile_->tuning.Set(std::make_shared<const Tuning>(tuning));
  runtime().pool().SetGroupOptions(profile_->pool_group, tuning.pool);
  for (const auto& node : router_->Nodes()) node->Retune();
}

}  // namespace cistern::redis
