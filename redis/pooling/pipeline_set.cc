#include "redis/pooling/pipeline_set.h"

#include <algorithm>
#include <functional>
#include <limits>
#include <string>
#include <utility>

#include "redis/pooling/pipeline.h"

namespace cistern::redis {
namespace {

constexpr std::size_t kSparePipelines = 2;
// Small commands that add up to this much count as a large request.
constexpr std::size_t kLargeExchangeBytes = std::size_t{4} << 20;

std::size_t AtLeastOneConnection(int limit) {
  return limit < 0 ? std::numeric_limits<int>::max() : std::max(limit, 1);
}

}  // namespace

PipelineCounts PipelineCounts::For(std::size_t loops, const pool::Options& options) {
  const std::size_t most = std::min(AtLeastOneConnection(options.max_total_per_key),
                                    AtLeastOneConnection(options.max_total));
  if (most == 1) return {};
  const std::size_t kept = std::min(most, AtLeastOneConnection(options.max_idle_per_key));
  const std::size_t small = std::clamp<std::size_t>(kept - 1, 1, loops);
  const std::size_t large = std::clamp<std::size_t>(kept - small, 1, loops);
  return {.small = small,
          .large = large,
          .spare = std::min(most - large, loops + kSparePipelines) - small};
}

PipelineSet::PipelineSet(Runtime& runtime, const std::shared_ptr<Endpoint>& endpoint)
    : runtime_(runtime),
      large_keys_(endpoint->large_keys),
      first_loop_(std::hash<std::string>()(Describe(*endpoint)) % runtime.loop_count()) {
  const std::size_t loops = runtime.loop_count();
  const auto make = [&](std::size_t offset, Pipeline::Cargo cargo) {
    return std::make_shared<Pipeline>(runtime, runtime.loop((first_loop_ + offset) % loops),
                                      PoolKey{endpoint, Lane::kShared}, cargo);
  };
  for (std::size_t i = 0; i < loops + kSparePipelines; ++i) {
    small_.push_back(make(i, Pipeline::Cargo::kSmall));
  }
  // From the other end, so that large replies first take the loops that small ones leave free.
  for (std::size_t i = 0; i < loops; ++i) {
    large_.push_back(make(loops - 1 - i, Pipeline::Cargo::kLarge));
  }
}

void PipelineSet::Retune(const pool::Options& options) {
  const PipelineCounts counts = PipelineCounts::For(runtime_.loop_count(), options);
  small_count_ = counts.small;
  large_count_ = counts.large;
  usable_small_ = counts.small + counts.spare;
}

void PipelineSet::Submit(Exchange exchange) {
  bool large_request = false;
  exchange.wire_bytes = 0;
  for (std::size_t i = 0; i < exchange.indices.size(); ++i) {
    exchange.wire_bytes += exchange.at(i).wire_size();
    large_request |= exchange.at(i).large_request();
  }
  const std::size_t large_count = large_count_;
  const bool apart =
      large_count > 0 &&
      (large_request || exchange.wire_bytes >= kLargeExchangeBytes || large_keys_.AnyIn(exchange));
  Pipeline& pipeline = apart ? Choose(large_, large_count, large_count)
                             : Choose(small_, small_count_, usable_small_);
  pipeline.Submit(std::move(exchange));
}

Pipeline& PipelineSet::Choose(const Pipelines& pipelines, std::size_t regular,
                              std::size_t usable) const {
  const std::size_t loops = runtime_.loop_count();
  const std::size_t home = (runtime_.HomeLoop().index() + loops - first_loop_) % loops;
  Pipeline& own = *pipelines[home % regular];
  if (!own.backed_up()) return own;
  for (std::size_t i = 0; i < usable; ++i) {
    if (!pipelines[i]->backed_up()) return *pipelines[i];
  }
  return own;
}

}  // namespace cistern::redis
