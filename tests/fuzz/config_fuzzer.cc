#include <algorithm>
#include <string>

#include "absl/strings/ascii.h"
#include "service/config/load.h"
#include "service/config/syntax/spelling.h"
#include "tests/fuzz/fuzz.h"

void cistern::test::Fuzz(std::string_view input) {
  // Only a relative path may be named. It leads into a missing folder, so no file is ever read.
  const bool names_a_file = service::FoldSpelling(input).find("file") != std::string::npos;
  if (names_a_file && input.find_first_of("/\\") != std::string_view::npos) return;

  const auto config = service::ParseConfig(input, {.config_file = "/nonexistent/cistern.yaml"});
  if (!config.ok()) {
    Require(std::ranges::none_of(config.status().message(),
                                 [](char c) { return c != '\n' && absl::ascii_iscntrl(c); }),
            "an error holds no control character");
    return;
  }
  Require(!config->caches.empty(), "there is a cache");
  for (const cache::Settings& cache : config->caches) {
    Require(service::IsPlainName(cache.name), "a cache's name is plain");
    Require(pool::Validate(cache.tuning.pool).ok(), "a cache's pool options are valid");
  }
}
