#ifndef CISTERN_TESTS_SUPPORT_PROCESS_H_
#define CISTERN_TESTS_SUPPORT_PROCESS_H_

#include <sys/resource.h>
#include <sys/types.h>

#include <chrono>
#include <cstddef>
#include <future>
#include <map>
#include <ostream>
#include <string>
#include <string_view>
#include <vector>

#include "tests/support/temp_dir.h"
#include "tests/support/wait.h"

namespace cistern::test {

struct ProcessOptions {
  // Added to the test's own variables, less those that would configure Cistern's programs.
  std::map<std::string, std::string> environment;
  std::string input;             // All of its stdin.
  std::string directory;         // Empty for the test's own.
  std::map<int, rlim_t> limits;  // Such as {{RLIMIT_NOFILE, 64}}.
};

struct ProcessResult {
  int exit_status = 0;
  std::string out;
  std::string err;
};

std::ostream& operator<<(std::ostream& stream, const ProcessResult& result);

// A child process. It is killed when this object or the test's process ends. Thread-safe.
class Process {
 public:
  // `command[0]` is a path, or a name on PATH. If it cannot be run, the exit status is 127.
  explicit Process(const std::vector<std::string>& command, const ProcessOptions& options = {});
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  pid_t pid() const { return pid_; }
  bool running() const;
  void Signal(int signal) const;

  // Gives the exit status, or 128 plus the signal that ended it. Throws if it outlasts `limit`.
  int Wait(std::chrono::milliseconds limit = kPatience) const;
  // Waits for its end.
  ProcessResult Result() const;

  // All that it has written so far.
  std::string out() const;
  std::string err() const;

  // A size in /proc/PID/status, in bytes: "VmRSS" for resident memory, "VmHWM" for its peak.
  std::size_t MemoryBytes(std::string_view field = "VmRSS") const;

 private:
  TempDir streams_;
  pid_t pid_ = 0;
  std::shared_future<int> exit_status_;
};

// Runs a command to its end.
ProcessResult RunProcess(const std::vector<std::string>& command,
                         const ProcessOptions& options = {});

// The path of a program of this build, such as "cisternctl".
std::string BuiltProgram(std::string_view name);

}  // namespace cistern::test

#endif  // CISTERN_TESTS_SUPPORT_PROCESS_H_
