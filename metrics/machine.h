#ifndef CISTERN_METRICS_MACHINE_H_
#define CISTERN_METRICS_MACHINE_H_

// How much of the machine the process may use, as it stands now. `root` holds `proc` and `sys`.

#include <cstdint>
#include <filesystem>

namespace cistern::metrics {

// The least of the process's affinity and its control groups' quotas.
int CpuLimit(const std::filesystem::path& root = "/");

// In bytes: the least of the machine's memory and the process's control groups' limits.
std::int64_t MemoryLimit(const std::filesystem::path& root = "/");

}  // namespace cistern::metrics

#endif  // CISTERN_METRICS_MACHINE_H_
