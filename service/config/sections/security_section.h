#ifndef CISTERN_SERVICE_CONFIG_SECTIONS_SECURITY_SECTION_H_
#define CISTERN_SERVICE_CONFIG_SECTIONS_SECURITY_SECTION_H_

#include "service/config/config.h"
#include "service/config/syntax/field.h"

namespace cistern::service {

// Reads `tls`, `admin_token_file` and `clients` from the top level.
// REQUIRES: `config.caches` is filled in.
void ReadSecurity(Section& top, Config& config);

}  // namespace cistern::service

#endif  // CISTERN_SERVICE_CONFIG_SECTIONS_SECURITY_SECTION_H_
