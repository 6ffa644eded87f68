#ifndef CISTERN_SERVICE_CONFIG_SECTIONS_CACHE_SECTION_H_
#define CISTERN_SERVICE_CONFIG_SECTIONS_CACHE_SECTION_H_

#include <string>
#include <vector>

#include "cache/settings.h"
#include "pool/options.h"
#include "service/config/syntax/field.h"

namespace cistern::service {

// Reads `caches:`, sorted by name. Each starts from `pool`. `url_flag`, if not empty, is the URL
// of the cache `default`, which it adds if need be.
std::vector<cache::Settings> ReadCaches(const Field& field, const pool::Options& pool,
                                        const std::string& url_flag);

}  // namespace cistern::service

#endif  // CISTERN_SERVICE_CONFIG_SECTIONS_CACHE_SECTION_H_
