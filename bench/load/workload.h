#ifndef CISTERN_BENCH_LOAD_WORKLOAD_H_
#define CISTERN_BENCH_LOAD_WORKLOAD_H_

#include <atomic>
#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include "bench/load/options.h"
#include "cistern/v1/cache.pb.h"

namespace cistern::bench {

// Chooses operations and keys. Thread-safe, given a generator for each thread.
class Workload {
 public:
  using Random = std::minstd_rand;

  // `options` must outlive it.
  explicit Workload(const LoadOptions& options);

  OperationKind NextKind(Random& random) const;
  int NextKeyIndex(Random& random);

  // Makes `operation` one of `kind` on the key at `index`, reusing its memory.
  void Build(OperationKind kind, int index, v1::Operation& operation) const;
  std::string Key(int index) const;

 private:
  const LoadOptions& options_;
  const std::string value_;
  std::vector<double> zipf_sums_;  // Of the weights of the keys up to each.
  std::atomic<int64_t> next_in_sequence_ = 0;
};

}  // namespace cistern::bench

#endif  // CISTERN_BENCH_LOAD_WORKLOAD_H_
