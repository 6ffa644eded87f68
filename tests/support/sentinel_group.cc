#include "tests/support/sentinel_group.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "tests/support/free_port.h"
#include "tests/support/replication.h"

namespace cistern::test {
namespace {

constexpr int kSentinelCount = 3;

std::string SentinelId(int index) { return std::string(39, 'a') + std::to_string(index); }

bool Names(RedisServer& sentinel, const RedisServer& node) {
  return MustRun(sentinel, {"SENTINEL", "GET-MASTER-ADDR-BY-NAME", "main"}).items.at(1) ==
         std::to_string(node.port());
}

// Whether a row of SENTINEL MASTER or SENTINEL REPLICAS has this field and value.
bool Says(const RedisReply& row, std::string_view field, std::string_view value) {
  const auto matches = [&](const RedisReply& a, const RedisReply& b) {
    return a == field && b == value;
  };
  return std::ranges::adjacent_find(row.items, matches) != row.items.end();
}

bool SeesHealthyPair(RedisServer& sentinel, const RedisServer& primary) {
  const RedisReply replicas = MustRun(sentinel, {"SENTINEL", "REPLICAS", "main"});
  return Names(sentinel, primary) &&
         Says(MustRun(sentinel, {"SENTINEL", "MASTER", "main"}), "flags", "master") &&
         std::ranges::any_of(replicas.items, [](const RedisReply& row) {
           return Says(row, "flags", "slave") && Says(row, "master-link-status", "ok");
         });
}

}  // namespace

SentinelGroup::SentinelGroup(const SentinelOptions& options) {
  RedisOptions node_options = AsReplicating(options.node);
  nodes_.push_back(std::make_unique<RedisServer>(node_options));
  // In the file, which a sentinel rewrites, so that a restart keeps the latest role.
  absl::StrAppend(&node_options.config, "replicaof 127.0.0.1 ", node(0).port(), "\n");
  nodes_.push_back(std::make_unique<RedisServer>(node_options));
  MustReach("the replica to link", [&] { return IsInStep(node(1), node(0)); });

  std::vector<std::uint16_t> ports(kSentinelCount);
  std::ranges::generate(ports, FreePort);
  for (int i = 0; i < kSentinelCount; ++i) {
    RedisOptions sentinel = options.sentinel;
    sentinel.port = ports[i];
    sentinel.arguments.emplace_back("--sentinel");
    const auto set = [&](const auto&... words) {
      absl::StrAppend(&sentinel.config, "\nsentinel ", words...);
    };
    if (sentinel.tls != nullptr) sentinel.config += "\ntls-replication yes";
    set("myid ", SentinelId(i));
    set("monitor main 127.0.0.1 ", node(0).port(), " 2");
    set("failover-timeout main 4000");
    if (!options.node.password.empty()) set("auth-pass main '", options.node.password, "'");
    for (int other = 0; other < kSentinelCount; ++other) {
      if (other != i) set("known-sentinel main 127.0.0.1 ", ports[other], " ", SentinelId(other));
    }
    sentinels_.push_back(std::make_unique<RedisServer>(std::move(sentinel)));
    // After a stall of two seconds a sentinel would do nothing for thirty.
    if (!IsRedis6()) MustRun(*sentinels_.back(), {"SENTINEL", "DEBUG", "TILT-TRIGGER", "600000"});
  }
  Settle();
}

std::string SentinelGroup::keys(const std::string& more) const {
  std::string addresses;
  for (const auto& server : sentinels_) {
    absl::StrAppend(&addresses, addresses.empty() ? "'" : ", '", server->address(), "'");
  }
  return absl::StrCat("sentinel: {master: main, nodes: [", addresses, "]", more, "}\n");
}

bool SentinelGroup::AnySentinelNames(const RedisServer& node) const {
  return std::ranges::any_of(sentinels_, [&](const auto& server) {
    return server->process().running() && Names(*server, node);
  });
}

RedisServer& SentinelGroup::FailOver() const {
  RedisServer& promoted = replica();
  // It refuses while what it knows of the replica is more than a few seconds old.
  MustReach("a failover to begin",
            [&] { return sentinel(0).Command("SENTINEL", "FAILOVER", "main") == "OK"; });
  MustReach("the promotion", [&] { return Names(sentinel(0), promoted); });
  return promoted;
}

void SentinelGroup::Hurry() const {
  if (IsRedis6()) return;  // It has no SENTINEL DEBUG.
  for (const auto& server : sentinels_) {
    MustRun(*server, {"SENTINEL", "DEBUG", "INFO-PERIOD", "1000"});
  }
  // A sentinel demotes an unexpected primary after four of these periods. The leader of a failover
  // takes a second to see the promotion and tell the others, who would undo it if hurried as well.
  MustRun(sentinel(0), {"SENTINEL", "DEBUG", "PUBLISH-PERIOD", "200"});
}

void SentinelGroup::SetDownAfter(std::chrono::milliseconds silence) const {
  for (const auto& server : sentinels_) {
    if (!server->process().running()) continue;
    MustRun(*server, {"SENTINEL", "SET", "main", "down-after-milliseconds",
                      std::to_string(silence.count())});
  }
}

void SentinelGroup::Settle() const {
  SetDownAfter(std::chrono::seconds(60));  // So that a busy machine causes no failover.
  MustReach("the sentinels to agree", [&] {
    RedisServer& named = primary();
    RedisServer& other = node(&named == &node(0) ? 1 : 0);
    return other.Info("master_port") == std::to_string(named.port()) &&
           other.Info("master_link_status") == "up" &&
           std::ranges::all_of(sentinels_, [&](const auto& server) {
             return !server->process().running() || SeesHealthyPair(*server, named);
           });
  });
}

}  // namespace cistern::test
