#include "service/admin/selection.h"

#include <spdlog/fmt/fmt.h>

#include <algorithm>

#include "base/errors.h"

namespace cistern::service {

absl::StatusOr<std::vector<std::shared_ptr<cache::Cache>>> SelectCaches(
    const cache::Registry& caches, std::string_view name) {
  if (name.empty()) return caches.All();
  if (auto cache = caches.Find(name)) return std::vector{std::move(cache)};
  return MakeError(Reason::kUnknownCache, fmt::format("no cache is named '{}'", Printable(name)));
}

absl::Status NoSuchNode(std::string_view node) {
  return MakeError(Reason::kInvalidRequest,
                   fmt::format("node '{}' is not a node of the selected caches", Printable(node)));
}

absl::Status Selection::Check(const cache::Registry& caches) const {
  if (!lane.empty() &&
      std::ranges::none_of(redis::kLanes, [&](auto known) { return Name(known) == lane; })) {
    return MakeError(
        Reason::kInvalidRequest,
        fmt::format("lane must be shared, exclusive or listener, not '{}'", Printable(lane)));
  }
  return SelectCaches(caches, cache).status();
}

bool Selection::Has(const redis::PoolKey& key) const {
  const auto selects = [](std::string_view wanted, std::string_view name) {
    return wanted.empty() || wanted == name;
  };
  return key.endpoint->current() && selects(cache, key.endpoint->profile->cache) &&
         selects(node, key.endpoint->node) && selects(lane, Name(key.lane));
}

absl::StatusOr<std::vector<redis::PoolKey>> Selection::Keys(const cache::Registry& caches) const {
  if (absl::Status valid = Check(caches); !valid.ok()) return valid;
  std::vector<redis::PoolKey> keys;
  for (const auto& info : caches.PoolStats()) {
    if (Has(info.key)) keys.push_back(info.key);
  }
  if (keys.empty() && !node.empty()) return NoSuchNode(node);
  return keys;
}

}  // namespace cistern::service
