#include "cache/multiplex/step_planner.h"

#include <algorithm>
#include <functional>
#include <string_view>

#include "redis/protocol/slot.h"

namespace cistern::cache {
namespace {

// Its address stands for a shard of the operations that may wait for any node, which must not
// share a round with the others.
constexpr char kAnyNode = 0;

}  // namespace

StepPlanner::StepPlanner(const Grant& grant)
    : grant_(grant),
      prefers_replicas_(grant.settings->deployment.read_from == redis::ReadFrom::kPreferReplica),
      topology_(grant.settings->deployment.cluster ? grant.cache->client().router()->Current()
                                                   : nullptr) {}

const void* StepPlanner::Plan(Step& step) {
  const OperationRow* row = step.operation.row;
  if (table_ == nullptr && row != nullptr && row->traits.raw) {
    table_ = grant_.cache->client().command_table().Known();
  }
  const Footprint footprint = step.operation.FootprintBy(table_.get());
  // A cache keeps its account when a reload replaces it.
  const std::size_t cache = std::hash<const Account*>()(&grant_.cache->account());
  for (const std::string_view key : footprint.keys) {
    step.keys.push_back(std::hash<std::string_view>()(key) ^ cache);
  }
  if (step.keys.size() > 1) {
    std::ranges::sort(step.keys);
    step.keys.erase(std::unique(step.keys.begin(), step.keys.end()), step.keys.end());
  }
  step.writes = footprint.writes;
  step.may_use_replica =
      prefers_replicas_ && !step.writes && !footprint.keys.empty() && !row->traits.claims;

  if (footprint.any_node) return &kAnyNode;
  if (topology_ == nullptr || footprint.keys.empty()) return nullptr;
  const redis::Topology::Shard* shard = topology_->ShardOf(redis::SlotOf(footprint.keys.front()));
  return shard != nullptr ? shard->primary.get() : nullptr;
}

}  // namespace cistern::cache
