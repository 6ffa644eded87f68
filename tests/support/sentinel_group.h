#ifndef CISTERN_TESTS_SUPPORT_SENTINEL_GROUP_H_
#define CISTERN_TESTS_SUPPORT_SENTINEL_GROUP_H_

#include <chrono>
#include <memory>
#include <string>
#include <vector>

#include "tests/support/redis_server.h"

namespace cistern::test {

struct SentinelOptions {
  RedisOptions node;      // For the primary and the replica.
  RedisOptions sentinel;  // With `tls`, sentinels also speak TLS to the nodes.
};

// A real primary, a replica and three sentinels, which watch them under the name "main". For one
// thread at a time, though its servers are thread-safe.
class SentinelGroup {
 public:
  // Returns when a failover could begin.
  explicit SentinelGroup(const SentinelOptions& options = {});

  // The first primary, then the first replica.
  const std::vector<std::unique_ptr<RedisServer>>& nodes() const { return nodes_; }
  const std::vector<std::unique_ptr<RedisServer>>& sentinels() const { return sentinels_; }
  RedisServer& node(std::size_t index) const { return *nodes_.at(index); }
  RedisServer& sentinel(std::size_t index) const { return *sentinels_.at(index); }
  // For Cistern: OneCache(group.url(), group.keys()). `more` is as in ", password_file: FILE".
  std::string url() const { return node(0).url(); }
  std::string keys(const std::string& more = "") const;

  // These ask every running sentinel, so none may be frozen.
  bool AnySentinelNames(const RedisServer& node) const;
  // REQUIRES: the sentinels agree.
  RedisServer& primary() const { return node(AnySentinelNames(node(0)) ? 0 : 1); }
  RedisServer& replica() const { return node(AnySentinelNames(node(0)) ? 1 : 0); }

  // SENTINEL FAILOVER. Returns the new primary as soon as a sentinel names it; the old one goes on
  // taking writes for about ten seconds.
  RedisServer& FailOver() const;
  // Has the sentinels notice things, and demote an old primary, in a tenth of their usual time.
  void Hurry() const;
  // Until the next Settle(): for how long a node may be silent before it is replaced.
  void SetDownAfter(std::chrono::milliseconds silence) const;
  // Waits until the sentinels agree, and see a healthy replica of the primary.
  void Settle() const;

 private:
  std::vector<std::unique_ptr<RedisServer>> nodes_;
  std::vector<std::unique_ptr<RedisServer>> sentinels_;
};

}  // namespace cistern::test

#endif  // CISTERN_TESTS_SUPPORT_SENTINEL_GROUP_H_
