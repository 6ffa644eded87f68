#include "tests/support/redis_cluster.h"

#include <algorithm>
#include <set>
#include <stdexcept>
#include <utility>

#include "tests/support/free_port.h"
#include "tests/support/replication.h"

namespace cistern::test {
namespace {

constexpr int kClusterSlots = 16384;
constexpr std::uint16_t kBusPortOffset = 10'000;  // Redis 6.2 has no cluster-port.
// Long enough that a busy machine causes no failover.
constexpr std::chrono::seconds kCalmNodeTimeout{60};

std::string NodeId(RedisServer& node) { return MustRun(node, {"CLUSTER", "MYID"}).text; }

std::string LoopbackOf(const RedisServer& node) {
  return node.address().starts_with('[') ? "::1" : "127.0.0.1";
}

// The slot map as `node` sees it, with ports for addresses.
std::vector<std::vector<std::int64_t>> SlotMapOf(RedisServer& node) {
  std::vector<std::vector<std::int64_t>> map;
  for (const RedisReply& range : node.Command("CLUSTER", "SLOTS").items) {
    auto& row = map.emplace_back();
    for (const RedisReply& item : range.items) {
      row.push_back(item.items.empty() ? item.integer : item.items.at(1).integer);
    }
    std::sort(row.begin() + 3, row.end());
  }
  return map;
}

void Migrate(const std::vector<std::string>& keys, RedisServer& from, const RedisServer& to,
             const std::string& password) {
  std::vector<std::string> command = {"MIGRATE", LoopbackOf(to), std::to_string(to.port()), "",
                                      "0",       "30000"};
  if (!password.empty()) command.insert(command.end(), {"AUTH", password});
  command.emplace_back("KEYS");
  command.insert(command.end(), keys.begin(), keys.end());
  MustRun(from, command);
}

}  // namespace

RedisOptions AsClusterNode(RedisOptions options) {
  options.config += "\ncluster-enabled yes\n";
  if (options.port == 0) options.port = FreePortPair(kBusPortOffset);
  return options;
}

void AddSlots(RedisServer& node, int first, int end) {
  std::vector<std::string> command = {"CLUSTER", "ADDSLOTS"};
  for (int slot = first; slot < end; ++slot) command.push_back(std::to_string(slot));
  MustRun(node, command);
}

RedisCluster::RedisCluster(ClusterOptions options) : options_(std::move(options)) {
  const int shards = options_.shards;
  for (int i = 0; i < shards * (options_.replicas ? 2 : 1); ++i) {
    RedisServer& started = StartNode();
    MustRun(started, {"CLUSTER", "SET-CONFIG-EPOCH", std::to_string(i + 1)});
    if (i >= shards) continue;
    AddSlots(started, i * kClusterSlots / shards, (i + 1) * kClusterSlots / shards);
  }
  Introduce();
  for (std::size_t i = shards; i < nodes_.size(); ++i) {
    MustRun(node(i), {"CLUSTER", "REPLICATE", NodeId(node(i - shards))});
  }
  Settle();
}

RedisServer& RedisCluster::StartNode() {
  RedisOptions options = AsClusterNode(AsReplicating(options_.node));
  // The operator decides which node copies which, and a replica may take over however stale.
  options.config += "cluster-allow-replica-migration no\n";
  options.config += "cluster-replica-validity-factor 0\n";
  if (options.tls != nullptr) options.config += "tls-cluster yes\n";
  return *nodes_.emplace_back(std::make_unique<RedisServer>(std::move(options)));
}

// Each pair meets directly, which is quicker than gossip.
void RedisCluster::Introduce() const {
  const std::vector<RedisServer*> running = Running();
  for (RedisServer* guest : running) {
    for (RedisServer* host : running) {
      if (host == guest) continue;
      MustRun(*host, {"CLUSTER", "MEET", LoopbackOf(*guest), std::to_string(guest->port())});
    }
  }
  for (RedisServer* guest : running) {
    const std::string id = NodeId(*guest);
    for (RedisServer* host : running) {
      MustReach("the nodes to meet", [&] {
        return host->Command("CLUSTER", "NODES").text.find(id) != std::string::npos;
      });
    }
  }
}

std::vector<RedisServer*> RedisCluster::Running() const {
  std::vector<RedisServer*> running;
  for (const auto& server : nodes_) {
    if (server->process().running()) running.push_back(server.get());
  }
  return running;
}

void RedisCluster::Settle() const {
  const std::vector<RedisServer*> running = Running();
  const auto agreed = [&] {
    const auto map = SlotMapOf(*running[0]);
    std::set<std::int64_t> listed_replicas;
    for (const auto& row : map) listed_replicas.insert(row.begin() + 3, row.end());
    return std::ranges::all_of(running, [&](RedisServer* server) {
      return server->Command("CLUSTER", "INFO").text.starts_with("cluster_state:ok") &&
             server->Command("CLUSTER", "NODES").text.find(",fail?") == std::string::npos &&
             SlotMapOf(*server) == map &&
             (IsPrimary(*server) || (listed_replicas.contains(server->port()) &&
                                     server->Info("master_link_status") == "up"));
    });
  };
  // Nodes gossip twice in each timeout.
  Configure("cluster-replica-no-failover", "yes");
  SetNodeTimeout(std::chrono::seconds(1));
  MustReach("the cluster to agree", agreed);
  SetNodeTimeout(kCalmNodeTimeout);
  Configure("cluster-replica-no-failover", "no");
}

void RedisCluster::SetNodeTimeout(std::chrono::milliseconds timeout) const {
  Configure("cluster-node-timeout", std::to_string(timeout.count()));
}

void RedisCluster::Configure(const std::string& name, const std::string& value) const {
  for (RedisServer* server : Running()) MustRun(*server, {"CONFIG", "SET", name, value});
}

int RedisCluster::SlotOf(const std::string& key) const {
  return static_cast<int>(MustRun(*Running()[0], {"CLUSTER", "KEYSLOT", key}).integer);
}

RedisServer& RedisCluster::PrimaryOf(int slot) const {
  for (RedisServer* server : Running()) {
    for (const auto& row : SlotMapOf(*server)) {
      if (row[0] <= slot && slot <= row[1] && row[2] == server->port()) return *server;
    }
  }
  throw std::runtime_error("no running node serves slot " + std::to_string(slot));
}

RedisServer& RedisCluster::ReplicaOf(const RedisServer& primary) const {
  for (RedisServer* server : Running()) {
    if (server->Info("master_port") == std::to_string(primary.port())) return *server;
  }
  throw std::runtime_error(primary.address() + " has no replica");
}

std::string RedisCluster::KeyOn(RedisServer& primary, const std::string& prefix) const {
  for (int i = 0; i < 1'000'000; ++i) {
    std::string key = prefix + std::to_string(i);
    if (!primary.Command("EXISTS", key).error()) return key;
  }
  throw std::runtime_error(primary.address() + " serves no key");
}

void RedisCluster::BeginMigration(int slot, RedisServer& from, RedisServer& to) const {
  MustRun(to, {"CLUSTER", "SETSLOT", std::to_string(slot), "IMPORTING", NodeId(from)});
  MustRun(from, {"CLUSTER", "SETSLOT", std::to_string(slot), "MIGRATING", NodeId(to)});
}

void RedisCluster::MoveKey(const std::string& key, RedisServer& from, RedisServer& to) const {
  Migrate({key}, from, to, options_.node.password);
}

void RedisCluster::FinishMigration(int slot, RedisServer& from, RedisServer& to) const {
  const std::string number = std::to_string(slot);
  while (true) {
    std::vector<std::string> keys;
    for (RedisReply& key : MustRun(from, {"CLUSTER", "GETKEYSINSLOT", number, "100"}).items) {
      keys.push_back(std::move(key.text));
    }
    if (keys.empty()) break;
    Migrate(keys, from, to, options_.node.password);
  }
  const std::vector<std::string> assign = {"CLUSTER", "SETSLOT", number, "NODE", NodeId(to)};
  MustRun(to, assign);
  MustRun(from, assign);
}

void RedisCluster::MoveSlots(int first, int count, RedisServer& from, RedisServer& to) const {
  // Several are open at once, so that callers meet them.
  constexpr int kOpenSlots = 50;
  for (int step = 0; step < count + kOpenSlots; ++step) {
    if (step < count) BeginMigration(first + step, from, to);
    if (step >= kOpenSlots) FinishMigration(first + step - kOpenSlots, from, to);
  }
  Settle();
}

RedisServer& RedisCluster::FailOver(RedisServer& primary) const {
  RedisServer& replica = ReplicaOf(primary);
  MustRun(replica, {"CLUSTER", "FAILOVER"});
  MustReach("the roles to change", [&] { return IsPrimary(replica) && !IsPrimary(primary); });
  Settle();
  return replica;
}

RedisServer& RedisCluster::AddNode() {
  RedisServer& added = StartNode();
  Introduce();
  Settle();
  return added;
}

void RedisCluster::RemoveNode(RedisServer& node) const {
  const std::string id = NodeId(node);
  node.Kill();
  for (RedisServer* server : Running()) MustRun(*server, {"CLUSTER", "FORGET", id});
  Settle();
}

}  // namespace cistern::test
