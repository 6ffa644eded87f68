#include "tests/support/service/cistern_process.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <exception>
#include <iostream>
#include <map>
#include <stdexcept>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "tests/support/http.h"
#include "tests/support/wait.h"

namespace cistern::test {

std::string OneCache(const std::string& url, const std::string& cache_keys,
                     const std::string& top_level_keys) {
  return top_level_keys + "\ncaches:\n  default:\n    url: '" + url + "'\n    " +
         absl::StrReplaceAll(cache_keys, {{"\n", "\n    "}}) + '\n';
}

CisternProcess::CisternProcess(const std::string& yaml, const CisternOptions& options) {
  WriteConfig(yaml);
  std::vector<std::string> command = {BuiltProgram("cistern"), "--config", config_file()};
  command.insert(command.end(), options.arguments.begin(), options.arguments.end());
  for (const char* flag : {"--listen", "--admin-listen", "--metrics-listen"}) {
    if (std::ranges::count(command, flag) == 0) {
      command.insert(command.end(), {flag, "127.0.0.1:0"});
    }
  }
  process_.emplace(command, options.process);

  if (!WaitUntil([this] { return process_->out().ends_with('\n') || !process_->running(); }) ||
      !process_->out().starts_with("cistern ready ")) {
    throw std::runtime_error("cistern did not start:\n" + process_->out() + log());
  }
  std::map<std::string, std::string> addresses;
  for (const auto word : absl::StrSplit(process_->out(), absl::ByAnyChar(" \n"))) {
    addresses.insert(absl::StrSplit(word, '='));
  }
  address_ = addresses.at("grpc");
  admin_address_ = addresses.at("admin");
  metrics_address_ = addresses.at("metrics");
  Client::operator=(NewClient(options.client));
}

CisternProcess::~CisternProcess() {
  // An idle client that never reads the server's goodbye would make it wait.
  Client::operator=(NewClient());
  if (!waited_) {
    EXPECT_NO_THROW(EXPECT_EQ(Stop(), 0) << "cistern's exit status");
  }
  if (testing::Test::HasFailure() || std::uncaught_exceptions() > 0) {
    std::cerr << "The log of cistern at " << address_ << ":\n" << log();
  }
}

Client CisternProcess::NewClient(ClientOptions options) const {
  return {address_, admin_address_, std::move(options)};
}

Scrape CisternProcess::Metrics() const {
  HttpResponse response = HttpGet(metrics_address_, "/metrics");
  EXPECT_EQ(response.status, 200) << "GET /metrics";
  return Scrape(std::move(response.body));
}

ProcessResult CisternProcess::Ctl(const std::vector<std::string>& arguments,
                                  ProcessOptions options) const {
  return StartCtl(arguments, std::move(options)).Result();
}

Process CisternProcess::StartCtl(std::vector<std::string> arguments, ProcessOptions options) const {
  arguments.insert(arguments.begin(), BuiltProgram("cisternctl"));
  options.environment.emplace("CISTERNCTL_ADDRESS", address_);
  options.environment.emplace("CISTERNCTL_ADMIN_ADDRESS", admin_address_);
  return Process(arguments, options);
}

void CisternProcess::WriteConfig(std::string yaml) const {
  const char* const threads = std::getenv("CISTERN_TEST_IO_THREADS");
  if (threads != nullptr && !absl::StrContains(yaml, "io_threads")) {
    absl::StrAppend(&yaml, "\nio_threads: ", threads, "\n");
  }
  directory_.Write("cistern.yaml", yaml);
}

bool CisternProcess::WaitForLog(const std::string& text) const {
  return WaitUntil([&] { return absl::StrContains(log(), text); });
}

int CisternProcess::Wait() {
  waited_ = true;
  return process_->Wait();
}

int CisternProcess::Stop() {
  Signal(SIGTERM);
  return Wait();
}

}  // namespace cistern::test
