#ifndef CISTERN_SERVICE_CONFIG_SECTIONS_DEPLOYMENT_SECTION_H_
#define CISTERN_SERVICE_CONFIG_SECTIONS_DEPLOYMENT_SECTION_H_

#include <string>

#include "redis/settings.h"
#include "service/config/syntax/field.h"

namespace cistern::service {

// Reads the keys of `section`, the entry `cache`, that say where its Redis is and how to get in.
// `url_flag`, if not empty, stands for the entry's `url`.
redis::Deployment ReadDeployment(const Field& cache, Section& section, const std::string& url_flag);

}  // namespace cistern::service

#endif  // CISTERN_SERVICE_CONFIG_SECTIONS_DEPLOYMENT_SECTION_H_
