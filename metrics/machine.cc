#include "metrics/machine.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <limits>
#include <string>
#include <vector>

namespace cistern::metrics {
namespace {

using Path = std::filesystem::path;

// The folders of the process's version 2 control group and of those above it.
std::vector<Path> ControlGroups(const Path& root) {
  std::ifstream groups(root / "proc/self/cgroup");
  std::string line;
  while (std::getline(groups, line) && !line.starts_with("0::/")) {
  }
  std::vector<Path> folders = {root / "sys/fs/cgroup"};
  for (const Path& part : Path(line.erase(0, 4))) folders.push_back(folders.back() / part);
  return folders;
}

// A group with no quota has "max" or -1 for it.
int CpusInQuota(std::istream& quota_file, std::istream& period_file) {
  std::int64_t quota = 0;
  std::int64_t period = 0;
  if (!(quota_file >> quota) || !(period_file >> period) || quota <= 0) {
    return std::numeric_limits<int>::max();
  }
  return static_cast<int>((quota + period - 1) / period);
}

// A group with no limit has "max" for it.
std::int64_t BytesInLimit(const Path& file) {
  std::int64_t bytes = 0;
  return std::ifstream(file) >> bytes ? bytes : std::numeric_limits<std::int64_t>::max();
}

}  // namespace

int CpuLimit(const Path& root) {
  cpu_set_t allowed{};
  sched_getaffinity(0, sizeof allowed, &allowed);
  std::ifstream version_1_quota(root / "sys/fs/cgroup/cpu/cpu.cfs_quota_us");
  std::ifstream version_1_period(root / "sys/fs/cgroup/cpu/cpu.cfs_period_us");
  int cpus = std::min(CPU_COUNT(&allowed), CpusInQuota(version_1_quota, version_1_period));
  for (const Path& group : ControlGroups(root)) {
    std::ifstream limit(group / "cpu.max");
    cpus = std::min(cpus, CpusInQuota(limit, limit));
  }
  return cpus;
}

std::int64_t MemoryLimit(const Path& root) {
  const std::int64_t machine = std::int64_t{sysconf(_SC_PHYS_PAGES)} * sysconf(_SC_PAGESIZE);
  const Path version_1_limit = root / "sys/fs/cgroup/memory/memory.limit_in_bytes";
  std::int64_t bytes = std::min(machine, BytesInLimit(version_1_limit));
  for (const Path& group : ControlGroups(root)) {
    bytes = std::min(bytes, BytesInLimit(group / "memory.max"));
  }
  return bytes;
}

}  // namespace cistern::metrics
