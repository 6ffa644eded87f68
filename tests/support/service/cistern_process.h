#ifndef CISTERN_TESTS_SUPPORT_SERVICE_CISTERN_PROCESS_H_
#define CISTERN_TESTS_SUPPORT_SERVICE_CISTERN_PROCESS_H_

#include <optional>
#include <string>
#include <vector>

#include "tests/support/process.h"
#include "tests/support/service/client.h"
#include "tests/support/service/scrape.h"
#include "tests/support/temp_dir.h"

namespace cistern::test {

// A configuration with the one cache `default`. Both kinds of keys are lines of YAML:
//   OneCache(redis.url(), "command_timeout: 1s\npool: {max_wait: 0}", "io_threads: 4")
std::string OneCache(const std::string& url, const std::string& cache_keys = "",
                     const std::string& top_level_keys = "");

struct CisternOptions {
  // Further flags. Each port that none of them names is a free one on loopback.
  std::vector<std::string> arguments;
  ProcessOptions process;
  // How the inherited calls log in.
  ClientOptions client;
};

// The built `cistern`, and a client of it. Declare it after the servers that it uses.
class CisternProcess : public Client {
 public:
  // Returns once it serves, and throws with its log if it does not.
  explicit CisternProcess(const std::string& yaml, const CisternOptions& options = {});
  // Unless the test has waited for its exit, stops it and expects status 0, so that a crash, a leak
  // or any sanitizer's report fails the test. Prints its log if the test has failed.
  ~CisternProcess();

  // Each is HOST:PORT.
  const std::string& address() const { return address_; }
  const std::string& admin_address() const { return admin_address_; }
  const std::string& metrics_address() const { return metrics_address_; }

  Client NewClient(ClientOptions options = {}) const;
  Scrape Metrics() const;

  // Runs `cisternctl`, with this service's addresses in its variables.
  ProcessResult Ctl(const std::vector<std::string>& arguments, ProcessOptions options = {}) const;
  // As Ctl, without waiting for its end.
  Process StartCtl(std::vector<std::string> arguments, ProcessOptions options = {}) const;

  std::string log() const { return process_->err(); }
  [[nodiscard]] bool WaitForLog(const std::string& text) const;

  std::string config_file() const { return directory_.Path("cistern.yaml"); }
  // Unless `yaml` sets io_threads, the variable CISTERN_TEST_IO_THREADS does.
  void WriteConfig(std::string yaml) const;

  const Process& process() const { return *process_; }
  void Signal(int signal) const { process_->Signal(signal); }
  // Gives the exit status, which is then the test's to check.
  [[nodiscard]] int Wait();
  // SIGTERM, then Wait.
  [[nodiscard]] int Stop();

 private:
  TempDir directory_;
  std::optional<Process> process_;
  std::string address_;
  std::string admin_address_;
  std::string metrics_address_;
  bool waited_ = false;
};

}  // namespace cistern::test

#endif  // CISTERN_TESTS_SUPPORT_SERVICE_CISTERN_PROCESS_H_
