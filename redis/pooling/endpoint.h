#ifndef CISTERN_REDIS_POOLING_ENDPOINT_H_
#define CISTERN_REDIS_POOLING_ENDPOINT_H_

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "base/address.h"
#include "base/per_thread.h"
#include "base/published.h"
#include "pool/keyed_pool.h"
#include "redis/io/connection.h"
#include "redis/pooling/connector.h"
#include "redis/pooling/identity.h"
#include "redis/pooling/large_keys.h"
#include "redis/settings.h"

namespace cistern::redis {

// What all the nodes of one cache have in common. Thread-safe.
struct Profile {
  std::string cache;
  std::string pool_group;  // Unique, since a reload lets two caches of one name overlap.
  Deployment deployment;
  std::shared_ptr<Connector> connector;
  std::shared_ptr<Connector> sentinel_connector;  // Null without `deployment.sentinel`.
  Published<Tuning> tuning;
  bool identifies_servers = false;  // See ConnectAndIdentify().
  // False before the cache is in service, and after a reload has replaced or removed it.
  std::atomic<bool> in_service = false;
};

// One node, as one cache sees it. Thread-safe.
struct Endpoint {
  Endpoint(std::shared_ptr<const Profile> profile, const Address& address)
      : profile(std::move(profile)), address(address), node(address.ToString()) {}

  // Whether metrics and admin calls show it.
  bool current() const { return profile->in_service; }
  // Queued or unanswered, on its pipelines.
  std::int64_t PendingCommands() const { return std::max<std::int64_t>(pending_commands.Sum(), 0); }

  std::shared_ptr<const Profile> profile;
  Address address;
  std::string node;  // `address` as text.
  std::shared_ptr<Link> link = std::make_shared<Link>();
  SpreadCounter pending_commands;
  LargeKeys large_keys;
  // Set when a connection fails or cannot be made, until someone has looked into it.
  std::atomic<bool> suspect = false;
  std::atomic<bool> replica = false;  // The cluster's slot map lists it as one.
  std::atomic<int> remedies_under_way = 0;
  TrackerSlot tracker;
};

enum class Lane : std::uint8_t { kShared, kExclusive, kListener };
inline constexpr std::array kLanes = {Lane::kShared, Lane::kExclusive, Lane::kListener};

constexpr std::string_view Name(Lane lane) {
  constexpr std::array<std::string_view, kLanes.size()> kNames = {"shared", "exclusive",
                                                                  "listener"};
  return kNames[static_cast<std::size_t>(lane)];
}

struct PoolKey {
  std::shared_ptr<Endpoint> endpoint;
  Lane lane = Lane::kShared;

  bool operator==(const PoolKey&) const = default;
  template <typename Hash>
  friend Hash AbslHashValue(Hash hash, const PoolKey& key) {
    return Hash::combine(std::move(hash), key.endpoint.get(), key.lane);
  }
};

using ConnectionPool = pool::KeyedPool<PoolKey, Connection>;
using Lease = pool::Lease<Connection>;

// What the pool knows a connection's loop by.
inline pool::Affinity AffinityFor(const Loop& loop) {
  return static_cast<pool::Affinity>(loop.index());
}

// "cache NAME, node HOST:PORT", for the front of a message.
inline std::string Describe(const Endpoint& endpoint) {
  return "cache " + endpoint.profile->cache + ", node " + endpoint.node;
}

// What CLIENT LIST calls the pooled connections of a cache.
inline std::string ConnectionName(const Profile& profile, Lane lane) {
  return "cistern:" + profile.cache + ":" + std::string(Name(lane));
}

// For a short connection of Cistern's own to a server, outside the pool and its metrics.
inline Connector::Request CheckupRequest(const Profile& profile, const Address& server,
                                         const std::string& purpose) {
  const auto tuning = profile.tuning.Get();
  Connector::Request request{.address = server,
                             .name = "cistern-aux:" + profile.cache + ":" + purpose,
                             .connect_timeout = Bounded(tuning->connect_timeout),
                             .link = std::make_shared<Link>()};
  request.link->command_timeout = Bounded(tuning->command_timeout);
  return request;
}

inline Connector::Request CheckupRequest(const Endpoint& endpoint, const std::string& purpose) {
  return CheckupRequest(*endpoint.profile, endpoint.address, purpose);
}

}  // namespace cistern::redis

#endif  // CISTERN_REDIS_POOLING_ENDPOINT_H_
