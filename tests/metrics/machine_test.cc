#include "metrics/machine.h"

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <string>

#include "tests/support/temp_dir.h"

namespace cistern::metrics {
namespace {

class MachineTest : public testing::Test {
 protected:
  void Write(const std::string& name, const std::string& line) const {
    const std::filesystem::path file = root_.Path(name);
    std::filesystem::create_directories(file.parent_path());
    std::ofstream(file) << line << '\n';
  }

  const test::TempDir root_;
};

TEST_F(MachineTest, TheTightestGroupAboveTheProcessCounts) {
  Write("proc/self/cgroup", "0::/pod/container");
  Write("sys/fs/cgroup/memory.max", "9000000");
  Write("sys/fs/cgroup/pod/memory.max", "5000000");
  Write("sys/fs/cgroup/pod/cpu.max", "50000 100000");
  Write("sys/fs/cgroup/pod/container/memory.max", "max");
  Write("sys/fs/cgroup/pod/container/cpu.max", "max 100000");
  Write("sys/fs/cgroup/another/memory.max", "1000");
  EXPECT_EQ(MemoryLimit(root_.path()), 5'000'000);
  EXPECT_EQ(CpuLimit(root_.path()), 1);
}

TEST_F(MachineTest, Version1GroupsCount) {
  Write("sys/fs/cgroup/memory/memory.limit_in_bytes", "7000000");
  EXPECT_EQ(MemoryLimit(root_.path()), 7'000'000);
}

TEST_F(MachineTest, WithNoLimitTheMachinesMemoryCounts) {
  Write("proc/self/cgroup", "0::/");
  Write("sys/fs/cgroup/memory.max", "max");
  std::string label;
  std::int64_t kibibytes = 0;
  std::ifstream("/proc/meminfo") >> label >> kibibytes;
  // A container's /proc may show less than the machine has.
  EXPECT_GE(MemoryLimit(root_.path()), kibibytes * 1024);
  EXPECT_LT(MemoryLimit(root_.path()), std::int64_t{1} << 50);
}

}  // namespace
}  // namespace cistern::metrics
