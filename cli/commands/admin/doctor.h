#ifndef CISTERN_CLI_COMMANDS_ADMIN_DOCTOR_H_
#define CISTERN_CLI_COMMANDS_ADMIN_DOCTOR_H_

#include "cli/command_line.h"

namespace cistern::cli {

Command DoctorCommand();

}  // namespace cistern::cli

#endif  // CISTERN_CLI_COMMANDS_ADMIN_DOCTOR_H_
