#ifndef CISTERN_SERVICE_ACCESS_DIRECTORY_H_
#define CISTERN_SERVICE_ACCESS_DIRECTORY_H_

#include <deque>
#include <memory>
#include <string>
#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "absl/container/node_hash_map.h"
#include "absl/status/statusor.h"
#include "cache/cache.h"
#include "cache/registry.h"
#include "service/config/config.h"
#include "service/rpc/call.h"

namespace cistern::service {

// Who may call, and each caller's way into each cache. Immutable: a reload makes a new one.
class Directory {
 public:
  template <typename Value>
  using ByName = absl::flat_hash_map<std::string, Value>;

  struct Client {
    std::string name;
    std::string token;
    std::string certificate_name;
    // By cache. Published, so that each thread counts its own references.
    absl::node_hash_map<std::string, Published<cache::Grant>> grants;
  };

  // The name of every caller while the configuration lists no clients.
  static constexpr std::string_view kAnonymous = "anonymous";

  // REQUIRES: `caches` has had `config` applied.
  Directory(const Config& config, const cache::Registry& caches);

  // UNAUTHENTICATED if the caller is none of the clients. The client lives as long as this does.
  absl::StatusOr<const Client*> Identify(const rpc::Call& call) const;
  // UNKNOWN_CACHE if there is none. For a cache that the client may not use, the grant has no
  // access. An empty name means "default".
  absl::StatusOr<cache::GrantPtr> Find(const Client& client, const std::string& cache) const;

  // For a stream that an earlier directory let in: whether its caller still has `needed` access.
  absl::Status CheckStillAllowed(const rpc::Call& call, const std::string& cache,
                                 cache::Access needed = cache::Access::kRead) const;

  // UNAUTHENTICATED unless the caller may use the admin port.
  absl::Status CheckAdmin(const rpc::Call& call) const;

  const cache::Limits& limits() const { return limits_; }
  Duration max_connection_age() const { return max_connection_age_; }

 private:
  const bool open_;
  const std::string admin_token_;
  const cache::Limits limits_;
  const Duration max_connection_age_;
  std::deque<Client> clients_;
  ByName<std::shared_ptr<cache::Cache>> caches_;
};

}  // namespace cistern::service

#endif  // CISTERN_SERVICE_ACCESS_DIRECTORY_H_
