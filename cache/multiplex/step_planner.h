#ifndef CISTERN_CACHE_MULTIPLEX_STEP_PLANNER_H_
#define CISTERN_CACHE_MULTIPLEX_STEP_PLANNER_H_

#include <memory>

#include "cache/multiplex/round.h"
#include "redis/commands/command_table.h"
#include "redis/routing/router.h"

namespace cistern::cache {

// Finds the keys and the shard of each operation of one message. For one thread.
class StepPlanner {
 public:
  // `grant` must outlive it.
  explicit StepPlanner(const Grant& grant);

  // Fills in what follows from `step.operation`, and returns what stands for its shard: null for an
  // operation that is tied to none.
  const void* Plan(Step& step);

 private:
  const Grant& grant_;
  const bool prefers_replicas_;
  const redis::Router::TopologyPtr topology_;         // Null outside a cluster.
  std::shared_ptr<const redis::CommandTable> table_;  // Null until it is needed.
};

}  // namespace cistern::cache

#endif  // CISTERN_CACHE_MULTIPLEX_STEP_PLANNER_H_
