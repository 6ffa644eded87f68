#ifndef CISTERN_BENCH_LOAD_OPTIONS_H_
#define CISTERN_BENCH_LOAD_OPTIONS_H_

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "cli/arguments.h"
#include "cli/command_line.h"
#include "cli/rpc/endpoint.h"

namespace cistern::bench {

enum class Mode { kUnary, kBatch, kStream, kGetMany, kMultiplex };
enum class Distribution { kUniform, kZipf, kSequential };
enum class OperationKind { kGet, kSet, kDelete, kIncrement };

// The weight of each OperationKind.
using Mix = std::array<int, 4>;

// The flags of cistern-bench, whose --help explains them.
struct LoadOptions {
  cli::Endpoint endpoint;
  std::string cache;

  Mode mode = Mode::kUnary;
  int operations_per_message = 1;
  Mix mix{};
  Distribution distribution = Distribution::kUniform;
  int keys = 1;
  std::string key_prefix;
  int64_t value_size = 0;
  cli::Duration ttl{};
  bool preload = false;
  uint64_t seed = 0;

  int concurrency = 1;
  int connections = 1;
  int threads = 1;
  std::optional<int> rate;  // Operations a second; unset for a closed loop.
  cli::Duration duration{};
  int64_t count = 0;
  cli::Duration timeout{};
};

std::vector<cli::Parameter> LoadParameters();

// These throw cli::UsageError.
LoadOptions ReadLoadOptions(const cli::Arguments& arguments);
Mix ParseMix(const std::string& text);

}  // namespace cistern::bench

#endif  // CISTERN_BENCH_LOAD_OPTIONS_H_
