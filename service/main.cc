#include <iostream>
#include <variant>

#include "base/errors.h"
#include "service/config/command_line.h"
#include "service/config/load.h"
#include "service/lifecycle/run.h"
#include "service/logging/logging.h"

int main(int argc, char** argv) {
  namespace service = cistern::service;

  const auto parsed = service::ParseCommandLine(argc, argv, std::cout, std::cerr);
  if (const int* exit_status = std::get_if<int>(&parsed)) return *exit_status;
  const auto& command_line = std::get<service::CommandLine>(parsed);

  const auto config = service::LoadConfig(command_line);
  if (!config.ok()) {
    std::cerr << cistern::MessageOf(config.status()) << '\n';
    return service::kExitBadUsage;
  }
  service::InitLogging(config->log_level, config->log_format);
  const int exit_status = service::Run(command_line, *config);
  service::FlushLogRepeats(service::Repeats::kAll);
  return exit_status;
}
