#ifndef CISTERN_CACHE_SUSPENSIONS_H_
#define CISTERN_CACHE_SUSPENSIONS_H_

#include <map>
#include <set>
#include <string>
#include <string_view>

#include "redis/pooling/endpoint.h"

namespace cistern::cache {

// Suspends pools so that it lasts: a lane that is suspended on every node of a cache is also
// suspended on the nodes that a failover or a reload brings. For one caller at a time.
class Suspensions {
 public:
  explicit Suspensions(redis::ConnectionPool& pool) : pool_(pool) {}

  // An empty `node` means all, now and later. To resume one node also spares the later ones.
  void Set(const redis::Profile& cache, std::string_view node, redis::Lane lane, bool suspended);

  // For a reload that replaces a cache, before `next` takes any call.
  void CarryOver(const redis::Profile& previous, const redis::Profile& next);
  // For a cache that has left service. Nothing can resume it, so the calls that wait on it fail.
  void Retire(const redis::Profile& cache);

 private:
  redis::ConnectionPool& pool_;
  std::map<std::string, std::set<redis::Lane>> whole_lanes_;  // By pool group.
};

}  // namespace cistern::cache

#endif  // CISTERN_CACHE_SUSPENSIONS_H_
