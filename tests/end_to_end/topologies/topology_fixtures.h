#ifndef CISTERN_TESTS_END_TO_END_TOPOLOGIES_TOPOLOGY_FIXTURES_H_
#define CISTERN_TESTS_END_TO_END_TOPOLOGIES_TOPOLOGY_FIXTURES_H_

#include <set>
#include <string>

#include "tests/support/redis_cluster.h"
#include "tests/support/replication.h"
#include "tests/support/sentinel_group.h"
#include "tests/support/service/fixtures.h"
#include "tests/support/threads.h"

namespace cistern::test {

// The configuration for a RedisCluster or a SentinelGroup.
template <typename Servers>
std::string CacheOn(const Servers& servers, const std::string& cache_keys = kLongTimeouts) {
  return OneCache(servers.url(), servers.keys() + cache_keys);
}

// Three primaries, with a key on each.
class ClusterFixture : public testing::Test {
 protected:
  RedisCluster cluster_;
  const std::string a_ = cluster_.KeyOn(cluster_.node(0), "a");
  const std::string b_ = cluster_.KeyOn(cluster_.node(1), "b");
  const std::string c_ = cluster_.KeyOn(cluster_.node(2), "c");
  CisternProcess cistern_{CacheOn(cluster_)};
};

// The nodes that have a pool.
inline std::set<std::string> PooledNodes(const Client& client) {
  const auto listed = client.Call(&AdminRpc::ListPools);
  std::set<std::string> nodes;
  for (const auto& pool : listed->pools()) nodes.insert(pool.node());
  return nodes;
}

// How often a node has given an error, by its first word.
inline int ErrorCount(RedisServer& node, const std::string& word) {
  const std::string statistics = node.Info("errorstat_" + word);  // "count=3"
  return statistics.empty() ? 0 : std::stoi(statistics.substr(statistics.find('=') + 1));
}

// Operations of a batch, in text format.
inline std::string GetOperation(const std::string& key) {
  return "operations {get {key: '" + key + "'}} ";
}
inline std::string SetOperation(const std::string& key, const std::string& value) {
  return "operations {set {key: '" + key + "' value: '" + value + "'}} ";
}

}  // namespace cistern::test

#endif  // CISTERN_TESTS_END_TO_END_TOPOLOGIES_TOPOLOGY_FIXTURES_H_
