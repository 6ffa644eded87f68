#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdio>

#include "bench/load/load.h"
#include "cli/command_line.h"
#include "cli/console.h"

namespace cistern::bench {
namespace {

std::atomic<bool> interrupted = false;

// The first Ctrl-C ends the run with a report, and the second ends the program.
void OnInterrupt(int signal) {
  interrupted = true;
  std::signal(signal, SIG_DFL);
}

cli::ExitCode Run(const cli::Arguments& arguments) {
  const LoadOptions options = ReadLoadOptions(arguments);
  std::signal(SIGINT, OnInterrupt);

  // A terminal gets one line, written over and over.
  const bool overwrite = isatty(STDERR_FILENO) == 1;
  const char* const erase = overwrite ? "\r\x1b[K" : "";
  LoadReport earlier;
  const LoadReport report = RunLoad(options, interrupted, [&](const LoadReport& now) {
    std::fprintf(stderr, "%s%s%s", erase, FormatProgress(earlier, now).c_str(),
                 overwrite ? "" : "\n");
    earlier = now;
  });
  std::fputs(erase, stderr);

  cli::Print(arguments.Has("--json") ? LoadReportToJson(report) + "\n" : FormatLoadReport(report));
  return report.outcomes.failed() == 0 ? cli::ExitCode::kDone : cli::ExitCode::kFailed;
}

}  // namespace
}  // namespace cistern::bench

int main(int argc, char** argv) {
  const cistern::cli::Command program = {
      "cistern-bench",
      "Sends load to a Cistern, and reports throughput and latency. It writes keys under "
      "--key-prefix.\nExit code: 0 every operation succeeded; 2 bad usage; 3 some failed.",
      cistern::bench::LoadParameters(),
      "cistern-bench --duration 30s\n"
      "cistern-bench --mode stream --batch 128 --concurrency 8 --mix get\n"
      "cistern-bench --rate 5000 --distribution zipf --value-size 4KiB --json",
      cistern::bench::Run};
  return cistern::cli::RunProgram(program, {argv + 1, argv + argc});
}
