#ifndef CISTERN_SERVICE_LIFECYCLE_RUN_H_
#define CISTERN_SERVICE_LIFECYCLE_RUN_H_

#include "service/config/command_line.h"
#include "service/config/config.h"

namespace cistern::service {

// Serves until SIGTERM or SIGINT, or only checks if the command line says so. Returns the exit
// status. Call it on the main thread, before there is any other.
int Run(const CommandLine& command_line, const Config& config);

}  // namespace cistern::service

#endif  // CISTERN_SERVICE_LIFECYCLE_RUN_H_
