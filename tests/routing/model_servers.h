#ifndef CISTERN_TESTS_ROUTING_MODEL_SERVERS_H_
#define CISTERN_TESTS_ROUTING_MODEL_SERVERS_H_

#include <array>
#include <memory>
#include <string>
#include <string_view>

#include "tests/routing/checker.h"
#include "tests/routing/plain_map.h"

namespace cistern::redis::test {

// The keys of the model. Each two share a slot.
inline constexpr auto kModelKeys = std::to_array<std::string_view>(
    {"{a}0", "{a}1", "{b}0", "{b}1", "{c}0", "{c}1", "{d}0", "{d}1"});
inline constexpr int kModelSlots = kModelKeys.size() / 2;

// The true state of a deployment, and which commands each of its nodes would refuse, by Redis's
// rules. A cluster has three shards, and otherwise there is one. Each shard has a replica.
class ModelServers {
 public:
  explicit ModelServers(bool cluster);

  // The error with which `node` refuses the command, or empty if it runs it.
  std::string Refusal(int node, const ModelOperation& operation, bool asking,
                      bool reads_on_replicas) const;
  std::shared_ptr<const PlainLayout> Describe();

  // The node gives `word` until it is set to "". NOREPLICAS leaves reads alone.
  void Refuse(int node, std::string_view word) { refusals_[node] = word; }
  std::string_view refusal(int node) const { return refusals_[node]; }
  void FailOver(int shard);

  // A slot has four keys: its two of kModelKeys, and the two that their preludes touch.
  void BeginMigration(int slot, int shard);
  void MoveKey(int slot, int key) { slots_[slot].moved |= 1U << key; }
  void FinishMigration(int slot);
  bool migrating(int slot) const { return slots_[slot].importer >= 0; }

  int shard_count() const { return cluster_ ? 3 : 1; }
  int node_count() const { return 2 * shard_count(); }

 private:
  struct SlotState {
    int owner = 0;      // A shard.
    int importer = -1;  // Another, during a migration.
    unsigned moved = 0;
  };

  std::string Redirection(int node, const ModelOperation& operation, bool asking,
                          bool reads_on_replicas) const;

  const bool cluster_;
  std::array<int, 3> primaries_ = {0, 2, 4};  // Shard S has the nodes 2S and 2S + 1.
  std::array<SlotState, kModelSlots> slots_;
  std::array<std::string_view, kNodeCount> refusals_;
  std::shared_ptr<const PlainLayout> layout_;  // Null if it is out of date.
};

}  // namespace cistern::redis::test

#endif  // CISTERN_TESTS_ROUTING_MODEL_SERVERS_H_
