#include "tests/support/process.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <filesystem>
#include <stdexcept>
#include <system_error>

namespace cistern::test {
namespace {

std::vector<std::string> ChildEnvironment(const ProcessOptions& options) {
  std::vector<std::string> variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string variable = *entry;
    const std::string name = variable.substr(0, variable.find('='));
    // A developer's own CISTERN_REDIS must not send a test to a Redis that holds real data.
    if (name.starts_with("CISTERN") || options.environment.contains(name)) continue;
    variables.push_back(variable);
  }
  for (const auto& [name, value] : options.environment) {
    variables.emplace_back(name).append("=").append(value);
  }
  return variables;
}

std::vector<char*> NullTerminated(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& string : strings) pointers.push_back(const_cast<char*>(string.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

// `streams` are the files for stdin, stdout and stderr.
pid_t Spawn(const std::vector<std::string>& command, const ProcessOptions& options,
            const std::vector<std::string>& streams) {
  const std::vector<std::string> environment = ChildEnvironment(options);
  const std::vector<char*> argv = NullTerminated(command);
  const std::vector<char*> envp = NullTerminated(environment);
  const pid_t pid = fork();
  if (pid < 0) throw std::system_error(errno, std::generic_category(), "fork");
  if (pid > 0) return pid;

  // Another thread may have held the allocator's lock at the fork: no allocation from here on.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  std::signal(SIGPIPE, SIG_DFL);
  for (int fd = 0; fd < 3; ++fd) dup2(open(streams[fd].c_str(), fd == 0 ? O_RDONLY : O_WRONLY), fd);
  // An inherited socket would keep a connection open after the test has closed it.
  closefrom(3);
  bool ready = options.directory.empty() || chdir(options.directory.c_str()) == 0;
  for (const auto& [resource, value] : options.limits) {
    const rlimit limit{value, value};
    ready = ready && setrlimit(resource, &limit) == 0;
  }
  if (ready) execvpe(argv[0], argv.data(), envp.data());
  std::perror(argv[0]);
  _exit(127);
}

// Leaves the child unreaped, so that Signal can never hit another process with the same id.
int AwaitExit(pid_t pid) {
  siginfo_t info{};
  while (waitid(P_PID, pid, &info, WEXITED | WNOWAIT) != 0 && errno == EINTR) {
  }
  return info.si_code == CLD_EXITED ? info.si_status : 128 + info.si_status;
}

}  // namespace

Process::Process(const std::vector<std::string>& command, const ProcessOptions& options) {
  const std::vector<std::string> streams = {streams_.Write("in", options.input),
                                            streams_.Write("out", ""), streams_.Write("err", "")};
  std::promise<pid_t> started;
  std::future<pid_t> pid = started.get_future();
  // PR_SET_PDEATHSIG follows the thread that forked, so that thread must last as long as the child.
  exit_status_ = std::async(std::launch::async, [&, started = std::move(started)]() mutable {
    const pid_t child = Spawn(command, options, streams);
    started.set_value(child);
    return AwaitExit(child);
  });
  while (pid.wait_for(std::chrono::milliseconds(10)) != std::future_status::ready) {
    if (!running()) exit_status_.get();  // Throws if Spawn did.
  }
  pid_ = pid.get();
}

Process::~Process() {
  Signal(SIGKILL);
  exit_status_.wait();
  waitpid(pid_, nullptr, 0);
}

bool Process::running() const {
  return exit_status_.wait_for(std::chrono::seconds(0)) != std::future_status::ready;
}

void Process::Signal(int signal) const { kill(pid_, signal); }

int Process::Wait(std::chrono::milliseconds limit) const {
  if (exit_status_.wait_for(limit) != std::future_status::ready) {
    throw std::runtime_error("the process did not end; its stderr:\n" + err());
  }
  return exit_status_.get();
}

ProcessResult Process::Result() const {
  return {.exit_status = Wait(), .out = out(), .err = err()};
}

std::string Process::out() const { return ReadFile(streams_.Path("out")); }

std::string Process::err() const { return ReadFile(streams_.Path("err")); }

std::size_t Process::MemoryBytes(std::string_view field) const {
  const std::string status = ReadFile("/proc/" + std::to_string(pid_) + "/status");
  return std::stoul(status.substr(status.find(field)).substr(field.size() + 1)) * 1024;
}

std::ostream& operator<<(std::ostream& stream, const ProcessResult& result) {
  return stream << "exit status " << result.exit_status << "\nstdout:\n"
                << result.out << "\nstderr:\n"
                << result.err;
}

ProcessResult RunProcess(const std::vector<std::string>& command, const ProcessOptions& options) {
  return Process(command, options).Result();
}

std::string BuiltProgram(std::string_view name) {
  return std::filesystem::read_symlink("/proc/self/exe").replace_filename(name);
}

}  // namespace cistern::test
