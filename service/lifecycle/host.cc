#include "service/lifecycle/host.h"

#include <sched.h>
#include <sys/resource.h>
#include <sys/utsname.h>

#include <algorithm>
#include <csignal>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <limits>

#include "absl/time/time.h"

namespace cistern::service {
namespace {

constexpr int kUnlimitedCpus = std::numeric_limits<int>::max();

// A group with no quota has "max" or -1 for it.
int CpusInQuota(std::istream& quota_file, std::istream& period_file) {
  std::int64_t quota = 0;
  std::int64_t period = 0;
  if (!(quota_file >> quota) || !(period_file >> period) || quota <= 0) return kUnlimitedCpus;
  return static_cast<int>((quota + period - 1) / period);
}

int CgroupV1Cpus() {
  std::ifstream quota("/sys/fs/cgroup/cpu/cpu.cfs_quota_us");
  std::ifstream period("/sys/fs/cgroup/cpu/cpu.cfs_period_us");
  return CpusInQuota(quota, period);
}

int CgroupV2Cpus() {
  std::ifstream groups("/proc/self/cgroup");
  std::string line;
  while (std::getline(groups, line) && !line.starts_with("0::/")) {
  }
  int cpus = kUnlimitedCpus;
  std::filesystem::path folder = "/sys/fs/cgroup";
  for (const auto& part : std::filesystem::path(".") / line.erase(0, 4)) {
    folder /= part;
    std::ifstream limit(folder / "cpu.max");
    cpus = std::min(cpus, CpusInQuota(limit, limit));
  }
  return cpus;
}

sigset_t HeldSignals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : {SIGTERM, SIGINT, SIGHUP}) sigaddset(&signals, number);
  return signals;
}

}  // namespace

int CpuLimit() {
  cpu_set_t allowed{};
  sched_getaffinity(0, sizeof allowed, &allowed);
  return std::min({CPU_COUNT(&allowed), CgroupV1Cpus(), CgroupV2Cpus()});
}

std::string HostName() {
  utsname system{};
  uname(&system);
  return system.nodename;
}

void RaiseDescriptorLimit() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

void HoldSignals() {
  std::signal(SIGPIPE, SIG_IGN);
  const sigset_t signals = HeldSignals();
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

Signal WaitForSignal(Duration limit) {
  const sigset_t signals = HeldSignals();
  const timespec timeout = absl::ToTimespec(absl::FromChrono(limit));
  const int number = sigtimedwait(&signals, nullptr, &timeout);
  if (number < 0) return Signal::kNone;
  return number == SIGHUP ? Signal::kReload : Signal::kStop;
}

}  // namespace cistern::service
