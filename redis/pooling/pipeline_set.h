#ifndef CISTERN_REDIS_POOLING_PIPELINE_SET_H_
#define CISTERN_REDIS_POOLING_PIPELINE_SET_H_

#include <atomic>
#include <cstddef>
#include <memory>
#include <vector>

#include "pool/options.h"
#include "redis/io/exchange.h"
#include "redis/pooling/endpoint.h"
#include "redis/runtime.h"

namespace cistern::redis {

class Pipeline;

// How many of a node's pipelines are in use.
struct PipelineCounts {
  // One for each loop and each size of cargo, as far as the pool would keep all their connections
  // while idle. So a steady load opens and closes none.
  static PipelineCounts For(std::size_t loops, const pool::Options& options);

  bool operator==(const PipelineCounts&) const = default;

  std::size_t small = 1;
  std::size_t large = 0;  // None if the limits allow only one connection.
  std::size_t spare = 0;  // For small commands, while the others are backed up.
};

// The pipelines of one node, and the choice among them. Thread-safe.
//
// An exchange is never split, so its commands keep their order. Two exchanges may take different
// pipelines: whoever needs an order between them waits for the end of the first.
class PipelineSet {
 public:
  PipelineSet(Runtime& runtime, const std::shared_ptr<Endpoint>& endpoint);

  // Large requests, and commands on keys known to be large, go apart from the rest.
  void Submit(Exchange exchange);
  void Retune(const pool::Options& options);

 private:
  using Pipelines = std::vector<std::shared_ptr<Pipeline>>;

  Pipeline& Choose(const Pipelines& pipelines, std::size_t regular, std::size_t usable) const;

  Runtime& runtime_;
  const LargeKeys& large_keys_;  // Of the endpoint, which the pipelines keep alive.
  // The loop of small_[0]. It differs among nodes, since each may use only some of the loops.
  const std::size_t first_loop_;
  Pipelines small_;
  Pipelines large_;
  std::atomic<std::size_t> small_count_ = 1;
  std::atomic<std::size_t> large_count_ = 0;
  std::atomic<std::size_t> usable_small_ = 1;  // With the spares.
};

}  // namespace cistern::redis

#endif  // CISTERN_REDIS_POOLING_PIPELINE_SET_H_
