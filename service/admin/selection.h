#ifndef CISTERN_SERVICE_ADMIN_SELECTION_H_
#define CISTERN_SERVICE_ADMIN_SELECTION_H_

#include <memory>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "cache/registry.h"

namespace cistern::service {

// The `cache`, `node` and `lane` of an admin request. An empty one selects all.
struct Selection {
  template <typename Request>
  static Selection Of(const Request& request) {
    return {request.cache(), request.node(), request.lane()};
  }

  // UNKNOWN_CACHE or INVALID_REQUEST for a name that could never match.
  absl::Status Check(const cache::Registry& caches) const;
  bool Has(const redis::PoolKey& key) const;
  // For a change, where a node that matches nothing is a mistake too.
  absl::StatusOr<std::vector<redis::PoolKey>> Keys(const cache::Registry& caches) const;

  std::string_view cache;
  std::string_view node;
  std::string_view lane;
};

// All of them if `name` is empty; otherwise that one, or UNKNOWN_CACHE.
absl::StatusOr<std::vector<std::shared_ptr<cache::Cache>>> SelectCaches(
    const cache::Registry& caches, std::string_view name);

absl::Status NoSuchNode(std::string_view node);

}  // namespace cistern::service

#endif  // CISTERN_SERVICE_ADMIN_SELECTION_H_
