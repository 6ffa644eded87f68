#ifndef CISTERN_SERVICE_CONFIG_SECTIONS_SERVER_SECTION_H_
#define CISTERN_SERVICE_CONFIG_SECTIONS_SERVER_SECTION_H_

#include "base/address.h"
#include "service/config/command_line.h"
#include "service/config/config.h"
#include "service/config/syntax/field.h"

namespace cistern::service {

// Reads the top level's listeners, limits, logging and drain.
// REQUIRES: ReadSecurity has run, since the admin port may need a guard.
void ReadServer(Section& top, const CommandLine& flags, Config& config);

// Judged without a look-up, so the only name that counts is "localhost".
bool IsLoopback(const Address& address);

}  // namespace cistern::service

#endif  // CISTERN_SERVICE_CONFIG_SECTIONS_SERVER_SECTION_H_
