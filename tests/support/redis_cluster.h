#ifndef CISTERN_TESTS_SUPPORT_REDIS_CLUSTER_H_
#define CISTERN_TESTS_SUPPORT_REDIS_CLUSTER_H_

#include <chrono>
#include <memory>
#include <string>
#include <vector>

#include "tests/support/redis_server.h"

namespace cistern::test {

struct ClusterOptions {
  int shards = 3;
  bool replicas = false;  // One for each shard.
  RedisOptions node;      // For every node.
};

// `options`, for a cluster node with a free bus port. A `port` that they name must be that
// of an earlier such node.
RedisOptions AsClusterNode(RedisOptions options);

// Gives `node` the slots from `first` up to, but without, `end`.
void AddSlots(RedisServer& node, int first, int end);

// A real Redis Cluster, with the slots shared evenly. For one thread at a time, though its nodes
// are thread-safe. Like every call that changes it, the constructor returns once all nodes agree.
class RedisCluster {
 public:
  explicit RedisCluster(ClusterOptions options = {});

  // The first primaries in order of their slots, then their replicas, then the nodes added.
  const std::vector<std::unique_ptr<RedisServer>>& nodes() const { return nodes_; }
  RedisServer& node(std::size_t index) const { return *nodes_.at(index); }
  // For Cistern, with the first node as the only seed: OneCache(cluster.url(), cluster.keys()).
  std::string url() const { return node(0).url(); }
  std::string keys() const { return "cluster: {nodes: ['" + node(0).address() + "']}\n"; }

  // These ask every running node, so none may be frozen.
  int SlotOf(const std::string& key) const;
  RedisServer& PrimaryOf(int slot) const;
  RedisServer& PrimaryOf(const std::string& key) const { return PrimaryOf(SlotOf(key)); }
  RedisServer& ReplicaOf(const RedisServer& primary) const;
  // A key that `primary` serves, starting with `prefix`.
  std::string KeyOn(RedisServer& primary, const std::string& prefix = "key") const;

  // The steps of moving a slot. Between the first and the last, the owner answers ASK for a key
  // that it lacks.
  void BeginMigration(int slot, RedisServer& from, RedisServer& to) const;
  void MoveKey(const std::string& key, RedisServer& from, RedisServer& to) const;
  void FinishMigration(int slot, RedisServer& from, RedisServer& to) const;
  // All the steps, for `count` slots of `from` in a row.
  void MoveSlots(int first, int count, RedisServer& from, RedisServer& to) const;

  // CLUSTER FAILOVER. Returns the new primary.
  RedisServer& FailOver(RedisServer& primary) const;
  // An empty primary.
  RedisServer& AddNode();
  // Kills a node with no slots, and has the others forget it.
  void RemoveNode(RedisServer& node) const;

  // Until the next Settle(): for how long a node may be silent before it is replaced.
  void SetNodeTimeout(std::chrono::milliseconds timeout) const;
  // Waits until the running nodes agree on the slots, and every replica is in step and listed.
  void Settle() const;

 private:
  RedisServer& StartNode();
  void Configure(const std::string& name, const std::string& value) const;
  void Introduce() const;
  std::vector<RedisServer*> Running() const;

  const ClusterOptions options_;
  std::vector<std::unique_ptr<RedisServer>> nodes_;
};

}  // namespace cistern::test

#endif  // CISTERN_TESTS_SUPPORT_REDIS_CLUSTER_H_
