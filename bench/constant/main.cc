#include <algorithm>
#include <string>
#include <thread>

#include "bench/constant/constant_server.h"
#include "cli/command_line.h"
#include "cli/console.h"

int main(int argc, char** argv) {
  namespace cli = cistern::cli;
  const unsigned half_the_cores = std::max(1U, std::thread::hardware_concurrency() / 2);
  const cli::Command program = {
      "cistern-constant-server",
      "Answers Cistern's calls with constants, to show the limit that gRPC itself sets.",
      {{"--port", "The loopback port; 0 picks a free one", "PORT", "0"},
       {"--threads", "Threads, each with a completion queue", "N", std::to_string(half_the_cores)},
       {"--value-size", "The size of every value", "SIZE", "100"}},
      "cistern-constant-server --port 50061 --value-size 1MiB",
      [](const cli::Arguments& arguments) {
        cistern::bench::ServeConstants(
            static_cast<int>(*arguments.Integer("--port", 0, 65535)),
            *arguments.Count("--threads", 256), *arguments.Size("--value-size", 512 << 20),
            [](int port) { cli::PrintLine("ready grpc=127.0.0.1:" + std::to_string(port)); });
        return cli::ExitCode::kDone;
      }};
  return cli::RunProgram(program, {argv + 1, argv + argc});
}
