#ifndef CISTERN_BENCH_TRACES_TRACE_H_
#define CISTERN_BENCH_TRACES_TRACE_H_

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace cistern::bench {

// A series of reads.
struct Trace {
  std::string name;
  std::vector<std::uint32_t> keys;
};

// Reads an xz-compressed series of big-endian 32-bit keys, of up to 1 GiB once unpacked.
absl::StatusOr<Trace> LoadTrace(const std::filesystem::path& path);

// Seeded workloads that are hard for one kind of policy or another, scaled to a cache of `entries`.
std::vector<Trace> SyntheticTraces(std::uint32_t entries);

// Replays `trace` through a cold store, every entry of one size. Returns the percentage of hits.
double HitRatio(const Trace& trace, std::string_view policy, std::uint32_t entries);

}  // namespace cistern::bench

#endif  // CISTERN_BENCH_TRACES_TRACE_H_
